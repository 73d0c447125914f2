import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';

/** A page with cookies and storage of its own. */
export interface Tab {
  page: Page;
  /** Where the page finds the server. */
  origin: string;
  /** What its pages threw, and each alert, breach of the content security policy and request to another server. */
  faults: string[];
  close(): Promise<void>;
}

/**
 * A tab that serves one test after another. Chromium keeps scripts, compiled, by their address, and loading them anew
 * costs more than most tests do. So the tab has a port of its own, which it forwards to each test's server.
 */
export interface ReusableTab extends Tab {
  forwardTo(url: string): void;
  /** Leaves the page, and forgets all that a test did but the cached files. */
  reset(): Promise<void>;
}

/** Runs in each page, for `pollNow`. */
function trackIntervals(): void {
  const intervals = new Map<number, () => void>();
  const { setInterval, clearInterval } = window;
  Object.assign(window, {
    setInterval(tick: () => void, ms: number) {
      const id = setInterval(tick, ms);
      intervals.set(id, tick);
      return id;
    },
    clearInterval(id: number) {
      intervals.delete(id);
      clearInterval(id);
    },
  });
  addEventListener('tick', () => {
    for (const tick of [...intervals.values()]) tick();
  });
}

/** Fires the page's repeating timers early, so that a test need not wait for it to read its data again. */
export async function pollNow(page: Page): Promise<void> {
  await page.evaluate(() => dispatchEvent(new Event('tick')));
}

export async function openTab(browser: Browser, origin: string, options: BrowserContextOptions = {}): Promise<Tab> {
  const context = await browser.newContext({ baseURL: origin, reducedMotion: 'reduce', ...options });
  await context.addInitScript(trackIntervals);
  const faults: string[] = [];
  context.on('weberror', (event) => faults.push(event.error().message));
  context.on('dialog', (dialog) => faults.push(`${dialog.type()}: ${dialog.message()}`) && dialog.accept());
  context.on('request', (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
  context.on('console', (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
  return { page: await context.newPage(), origin, faults, close: () => context.close() };
}

/** Even a headless Chromium draws its tabs and address bar, unless the window fills the screen. */
async function hideToolbar(page: Page): Promise<void> {
  const devTools = await page.context().newCDPSession(page);
  const { windowId } = await devTools.send('Browser.getWindowForTarget');
  await devTools.send('Browser.setWindowBounds', { windowId, bounds: { windowState: 'fullscreen' } });
  await devTools.detach();
}

export async function openReusableTab(browser: Browser): Promise<ReusableTab> {
  let port = 0;
  const sockets = new Set<Socket>();
  const forwarder = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    pipeline(socket, connect({ port, host: '127.0.0.1', noDelay: true }), socket, () => sockets.delete(socket));
  });
  await once(forwarder.listen(0, '127.0.0.1').unref(), 'listening');
  const tab = await openTab(browser, `http://127.0.0.1:${(forwarder.address() as AddressInfo).port}`);
  const { page } = tab;
  await hideToolbar(page);
  const hangUp = () => {
    for (const socket of sockets) socket.destroy();
  };

  return {
    ...tab,
    forwardTo(url) {
      port = Number(new URL(url).port);
      hangUp();
    },
    async reset() {
      await page.unrouteAll({ behavior: 'ignoreErrors' });
      await page.context().setOffline(false);
      // Any address that runs no script will do. A page with unsaved work is right to ask first.
      const earlier = tab.faults.length;
      await page.goto('/api/me');
      tab.faults.splice(earlier);
      await page.evaluate(() => [localStorage, sessionStorage].map((storage) => storage.clear()));
      await page.mouse.move(0, 0);
      await page.context().clearCookies();
      hangUp();
    },
    async close() {
      await tab.close();
      forwarder.close();
    },
  };
}
