import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest';
import type { Role, ServerOptions } from '../../src/server/index.js';
import { startTestServer, type TestServer } from '../support/server.js';

export const CONSOLE_DIR = fileURLToPath(new URL('../../dist/console', import.meta.url));

const executablePath =
  process.env.CUECARD_TEST_CHROMIUM ??
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);

/** How long to wait for the page. Only a failing test waits it out, so it allows for a very busy machine. */
export const PATIENCE = { timeout: 60_000 };

let browser: Browser;

/** Tests of the built console in real Chromium. Without one they skip and say so, or with CUECARD_TEST_NO_SKIP=1 fail. */
export function describeInBrowser(name: string, tests: () => void): void {
  if (!executablePath) {
    const reason = '`chromium` is not on PATH, and CUECARD_TEST_CHROMIUM is not set';
    if (process.env.CUECARD_TEST_NO_SKIP === '1') throw new Error(`The console's tests cannot run: ${reason}.`);
    console.warn(`Skipping the console's tests: ${reason}.`);
  }
  describe.skipIf(!executablePath)(name, { timeout: 300_000 }, () => {
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });
    });
    afterAll(() => browser.close());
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
 * A browser of its own, signed in if a role is given. The test fails if a page throws, breaks the content security
 * policy, opens an alert, or asks any other server for anything.
 */
export async function visit(
  server: TestServer,
  { role, path = '/', ...options }: BrowserContextOptions & { role?: Role; path?: string },
): Promise<Page> {
  const context = await browser.newContext({ baseURL: server.url, reducedMotion: 'reduce', ...options });
  context.setDefaultTimeout(PATIENCE.timeout);
  const faults: string[] = [];
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  context.on('weberror', (event) => faults.push(event.error().message));
  context.on('dialog', (dialog) => faults.push(`alert: ${dialog.message()}`) && dialog.dismiss());
  context.on('request', (request) => request.url().startsWith(`${server.url}/`) || faults.push(request.url()));
  context.on('console', (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));

  if (role)
    await context.request.post('/api/session', { data: { key: server.keys[role] }, headers: { origin: server.url } });
  const page = await context.newPage();
  await page.goto(path);
  return page;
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
