// node peers/bench/console.js [--write]
// Times the console in Chromium on 10,000 prompts, a 200 KB prompt and a million runs. Build first.
// Each figure is the median of its rounds, from the action until the result is on screen.
import { duration, median, table } from './harness/figures.js';
import { fill, sqlite } from './harness/filled-store.js';
import { publish } from './harness/publish.js';

const ROUNDS = 5;
const RUBRIC = Array.from(
  { length: 2500 },
  (_, n) => `${n}. Judge whether {{subject}} keeps to rule ${n}, and say why in one short sentence.`,
).join('\n');

await main();

async function main() {
  const { chromium } = await import('playwright-core');
  const { startServer } = await import('cuecard/server');
  const database = sqlite();
  await fillStore(database);
  const server = await startServer({ url: database.url, port: 0, logLevel: 'silent' });
  const executablePath = process.env.CUECARD_TEST_CHROMIUM ?? '/usr/bin/chromium';
  const browser = await chromium.launch({ executablePath, args: ['--disable-background-networking'] });
  try {
    const page = await browser.newPage({ baseURL: server.url });
    await page.goto(await server.signInLink());
    await page.locator('.row-link').first().waitFor();
    const steps = await measure(page);
    console.log(table(['Step', 'Time'], steps));
    const text = `The steps: ${steps.map((step) => step.join(', ')).join('; ')}.`;
    if (process.argv.includes('--write')) publish('console', text);
  } finally {
    await browser.close();
    await server.close();
    database.remove();
  }
}

async function fillStore(database) {
  const { openCuecard } = await import('cuecard');
  const cuecard = await openCuecard(database.url);
  const { store } = cuecard;
  await fill({ store, database }, 1_000_000);
  const prompts = Array.from({ length: 10_000 }, (_, n) => ({
    name: `team-${n % 100}/prompt-${n}`,
    template: `Do job ${n}.`,
  }));
  await store.prompts.push({ prompts });
  await store.prompts.save({ name: 'long', template: RUBRIC });
  await store.prompts.save({ name: 'long', template: RUBRIC.replaceAll('00, and say', '00, and explain') });
  await cuecard.close();
}

async function measure(page) {
  const times = new Map();
  const time = async (step, act, selector, text = '') => {
    const start = performance.now();
    await act();
    const shown = ([selector, text]) =>
      [...document.querySelectorAll(selector)].some((it) => it.textContent.includes(text));
    await page.waitForFunction(shown, [selector, text]);
    times.set(step, [...(times.get(step) ?? []), performance.now() - start]);
  };
  const load = (path) => () => page.goto(path, { waitUntil: 'commit' });
  const click = (selector) => () => page.locator(selector).first().dispatchEvent('click');

  for (let round = 0; round < ROUNDS; round++) {
    await time('load the prompts', load('/'), '.row-link');
    await time('search them', () => page.getByRole('searchbox').fill('prompt-9999'), '[role=status]', '1 prompt');
    await time('go to the runs', click('a[href="/runs"]'), '.row-link', 'Thanks');
    await time(
      'filter them',
      () => page.getByLabel('Outcome').selectOption('failed'),
      'tbody tr:first-child',
      'Failed',
    );
    await time('go to the review queue', click('a[href="/review"]'), 'article');
    await time('load the metrics', load('/prompt/metrics?name=grader&period=90d'), '.recharts-line-curve');
    await time('load the 200 KB prompt', load('/prompt?name=long'), '.cm-line', 'rule 0');
    await page.locator('.message').waitFor();
    await page.locator('.cm-content').focus();
    for (let typed = 1; typed <= 10; typed++) {
      await time('type a letter in it', () => page.keyboard.press('x'), '.cm-line', 'x'.repeat(typed));
    }
    await time('see it in the preview', () => page.keyboard.press('y'), '.message', 'xy0.');
    await time('see the diff before saving', () => page.keyboard.press('ControlOrMeta+s'), '.diff');
    await page.keyboard.press('Escape');
    await page.getByRole('button', { name: 'Discard' }).click();
    await time('compare two of its versions', click('a[href^="/prompt/history"]'), '.diff ins');
  }
  return [...times].map(([step, all]) => [step, duration(1000 * median(all))]);
}
