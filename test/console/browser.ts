import { fileURLToPath } from 'node:url';
import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Role, ServerOptions } from '../../src/server/index.js';
import { startTestServer, type TestServer } from '../support/server.js';
import { executablePath, launchChromium } from './chromium.js';
import { openReusableTab, openTab, type ReusableTab, type Tab } from './tabs.js';

export { pollNow } from './tabs.js';

export const CONSOLE_DIR = fileURLToPath(new URL('../../dist/console', import.meta.url));

/** How long to wait for the page. Only a failing test waits it out, so it allows for a very busy machine. */
export const PATIENCE = { timeout: 60_000 };

let browser: Browser;
const idleTabs: ReusableTab[] = [];

/** One Chromium serves all the files that a worker runs. */
// biome-ignore lint/correctness/noEmptyPattern: Vitest reads from the pattern which fixtures this one needs.
const withChromium = test.extend('chromium', { scope: 'worker' }, async ({}, { onCleanup }) => {
  const chromium = await launchChromium();
  onCleanup(() => chromium.close());
  return chromium;
});

/** Tests of the built console in real Chromium. Without one they skip and say so, or with CUECARD_TEST_NO_SKIP=1 fail. */
export function describeInBrowser(name: string, tests: () => void): void {
  if (!executablePath) {
    const reason = 'Chromium is not on PATH, and CUECARD_TEST_CHROMIUM is not set';
    if (process.env.CUECARD_TEST_NO_SKIP === '1') throw new Error(`The console's tests cannot run: ${reason}.`);
    console.warn(`Skipping the console's tests: ${reason}.`);
  }
  describe.skipIf(!executablePath)(name, { timeout: 300_000 }, () => {
    withChromium.beforeAll(({ chromium }) => {
      browser = chromium;
    });
    tests();
  });
}

/** A server for this test alone. */
export async function startConsole(options: ServerOptions = {}): Promise<TestServer> {
  const server = await startTestServer({ consoleDir: CONSOLE_DIR, model: 'simulated', ...options });
  onTestFinished(() => server.close());
  return server;
}

/**
 * A page with cookies and storage of its own, signed in if a role is given. The test fails if it throws, breaks the
 * content security policy, opens an alert, or asks any other server for anything. Browser options make it much slower.
 */
export async function visit(
  server: TestServer,
  { role, path = '/', ...options }: BrowserContextOptions & { role?: Role; path?: string },
): Promise<Page> {
  const tab = Object.keys(options).length > 0 ? await ownTab(server, options) : await borrowTab(server);
  const { page, origin } = tab;
  page.setDefaultTimeout(PATIENCE.timeout);
  // A connection that was kept would be cut when the tab moves on to the next server.
  const headers = { origin, connection: 'close' };
  if (role) await page.request.post('/api/session', { data: { key: server.keys[role] }, headers });
  await page.goto(path);
  return page;
}

async function ownTab(server: TestServer, options: BrowserContextOptions): Promise<Tab> {
  const tab = await openTab(browser, server.url, options);
  onTestFinished(async () => {
    await tab.close();
    expect(tab.faults).toEqual([]);
  });
  return tab;
}

async function borrowTab(server: TestServer): Promise<Tab> {
  const tab = idleTabs.pop() ?? (await openReusableTab(browser));
  tab.forwardTo(server.url);
  onTestFinished(async ({ task }) => {
    // A test that failed may still be using its page.
    if (task.result?.state === 'fail') await tab.close();
    else await tab.reset().then(() => idleTabs.push(tab));
    expect(tab.faults.splice(0)).toEqual([]);
  });
  return tab;
}

const NOWHERE = '/nothing';

/** Opens an address afresh, as `page.goto` does, but without loading the console again. Someone must be signed in. */
export async function navigate(page: Page, path: string): Promise<void> {
  const go = (address: string) =>
    page.evaluate((address) => {
      history.pushState(null, '', address);
      dispatchEvent(new PopStateEvent('popstate'));
    }, address);
  const notFound = page.getByText('There is no page at this address');
  await page.locator('.frame').waitFor();
  // By way of another page, so that nothing of the last one stays on screen.
  await go(NOWHERE);
  await notFound.waitFor();
  if (await dialogOf(page).count()) {
    await page.keyboard.press('Escape');
    await dialogOf(page).waitFor({ state: 'detached' });
  }
  if (path === NOWHERE) return;
  await go(path);
  await notFound.waitFor({ state: 'detached' });
}

export function press(within: Page | Locator, name: string | RegExp): Promise<void> {
  return within.getByRole('button', { name, exact: true }).click();
}

export function follow(within: Page | Locator, name: string | RegExp): Promise<void> {
  return within.getByRole('link', { name, exact: true }).first().click();
}

/** Waits until the text is on screen. */
export function sees(within: Page | Locator, text: string | RegExp): Promise<void> {
  return within.getByText(text).filter({ visible: true }).first().waitFor();
}

export function dialogOf(page: Page): Locator {
  return page.locator('.dialog');
}

export function instructionsOf(page: Page): Locator {
  return page.getByRole('textbox', { name: 'Template' });
}

export async function appendInstructions(page: Page, text: string): Promise<void> {
  await instructionsOf(page).press('ControlOrMeta+End');
  await page.keyboard.insertText(text);
}

export async function saveDraft(page: Page, note: string): Promise<void> {
  await press(page, 'Save…');
  await page.getByLabel('What did you change, and why?').fill(note);
  await press(page, 'Save version');
  await dialogOf(page).waitFor({ state: 'detached' });
}

/** Waits until a page has its code and its data. */
export async function settled(page: Page): Promise<void> {
  await page.waitForFunction(() => document.querySelector('h1') && !document.querySelector('.loading'));
}
