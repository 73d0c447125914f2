import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { expect, it } from 'vitest';
import { demoOptions, fillDemo } from '../../src/demo/index.js';
import {
  appendInstructions,
  describeInBrowser,
  dialogOf,
  follow,
  navigate,
  press,
  sees,
  settled,
  startConsole,
  visit,
} from './browser.js';

type View = [path: string, then?: (page: Page) => Promise<unknown>];

const opens = (act: (page: Page) => Promise<unknown>) => (page: Page) => act(page).then(() => dialogOf(page).waitFor());

function viewsOf({ run, report }: Record<string, string>): View[] {
  return [
    ['/'],
    ['/?new=1'],
    ['/', opens((page) => page.keyboard.press('ControlOrMeta+k'))],
    ['/', opens((page) => page.keyboard.press('?'))],
    ...['', 'examples', 'variables', 'format', 'setup'].map((part): View => [`/prompt?name=grader&part=${part}`]),
    [
      '/prompt/playground?name=grader',
      (page) =>
        page
          .getByRole('textbox', { name: 'Input' })
          .fill('Hi')
          .then(() => press(page, 'Run'))
          .then(() => sees(page, 'Tokens')),
    ],
    ['/prompt/history?name=support/reply'],
    ['/prompt/rollout?name=support/triage'],
    ['/prompt/rollout?name=grader', opens((page) => press(page, 'Start a rollout'))],
    [
      '/prompt/history?name=grader',
      (page) => press(page, 'Roll back').then(() => sees(page, 'Roll back from version')),
    ],
    ['/prompt/metrics?name=grader'],
    ['/prompt/evals?name=support/triage'],
    ['/prompt/evals?name=support/triage&new=1'],
    ['/prompt/improve?name=support/triage', (page) => sees(page, 'Final test')],
    [
      '/prompt/improve?name=support/triage',
      (page) =>
        page
          .getByLabel('Most model calls')
          .fill('300')
          .then(() => sees(page, 'At most 300'))
          .then(() => press(page, 'Improve'))
          .then(() => sees(page, 'New search')),
    ],
    ['/prompt/judges?name=support/reply'],
    ['/prompt/judges?name=grader', opens((page) => press(page, 'Set up a judge'))],
    ['/prompt/rollout?name=grader&shadow=1', (page) => sees(page, 'Changes from')],
    ['/prompt/rollout?name=support/handover&compare=1', (page) => sees(page, 'Answer A')],
    ['/evals/datasets', opens((page) => press(page, 'New dataset'))],
    ['/evals/dataset?name=support/triage/golden&show=revisions'],
    ['/evals/dataset?name=support/triage/golden'],
    ['/evals/dataset?name=support/reply/corrections', opens((page) => page.locator('.row-link').first().click())],
    [
      '/prompt?name=tools/translate',
      opens((page) => appendInstructions(page, ' More.').then(() => press(page, 'Save…'))),
    ],
    ['/agents'],
    ['/agents/edit?id=ticket-triage'],
    ['/agents?id=reply-writer', (page) => press(page, 'Remove').then(() => sees(page, 'What each caller would get'))],
    ['/prompt/included?name=_tone'],
    ['/prompt/included?name=_tone', (page) => press(page, /^Update/).then(() => sees(page, 'Safety check passed'))],
    ['/runs'],
    [`/runs/${run}`],
    ['/session?id=chat'],
    ['/costs'],
    ['/review'],
    ['/review', opens((page) => press(page, 'Correct'))],
    ['/releases'],
    ['/releases', opens((page) => follow(page, /support\/reply/))],
    ['/rollouts'],
    ['/evals'],
    ['/evals?new=1'],
    [`/evals/${report}`],
    ['/settings/log'],
    ['/settings/keys'],
    ['/settings/processes'],
    ['/nothing'],
    ['/runs?environment=staging&tenant=acme', opens((page) => press(page, /^Switch environment/))],
    ['/sign-in'],
  ];
}

/** Serious and critical violations, and anything that makes the page scroll sideways. */
async function faultsOf(page: Page, options: axe.RunOptions): Promise<string[]> {
  return page.evaluate(async ({ runOnly, rules }) => {
    const { violations } = await (window as unknown as { axe: typeof import('axe-core') }).axe.run({
      runOnly,
      // These two are slow, and nothing that they find is serious.
      rules: { region: { enabled: false }, 'aria-allowed-role': { enabled: false }, ...rules },
      preload: false,
      resultTypes: ['violations'],
    });
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    const wide = [...document.querySelectorAll('html, main, .page-body, .dialog-body')].filter(
      (box) => box.scrollWidth > box.clientWidth,
    );
    return [
      ...serious.flatMap(({ id, nodes }) =>
        nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`),
      ),
      ...wide.map((box) => `${box.className || box.tagName} scrolls sideways`),
    ];
  }, options);
}

const DESK = { width: 1280, height: 720 };
/** A theme changes only colours, and only these rules look at colours. */
const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];
const LOOKS: [name: string, colorScheme: 'light' | 'dark', viewport: typeof DESK, options: axe.RunOptions][] = [
  // A width changes no colour, and contrast is the slowest rule.
  ['phone', 'light', { width: 375, height: 740 }, { rules: { 'color-contrast': { enabled: false } } }],
  ['dark', 'dark', DESK, { runOnly: COLOUR_RULES }],
  ['light', 'light', DESK, {}],
];

describeInBrowser('every page', () => {
  it('passes axe and fits the screen, in both themes and on a phone', { timeout: 480_000 }, async () => {
    const server = await startConsole(demoOptions());
    const { cuecard } = server;
    await fillDemo(cuecard);
    const [run] = (await cuecard.runs.list({ outcome: 'reasked' })).items;
    await cuecard.run({ prompt: { id: 'grader' } }, 'Thanks!', { sessionId: 'chat', model: 'simulated' });
    const [report] = (await cuecard.evals.list()).items;
    const page = await visit(server, { role: 'admin', viewport: DESK });
    await page.evaluate(axe.source);

    const faults: string[] = [];
    for (const [path, then] of viewsOf({ run: run.id, report: report.id })) {
      await navigate(page, path);
      await settled(page);
      await then?.(page);
      await settled(page);
      for (const [look, colorScheme, viewport, options] of LOOKS) {
        await page.emulateMedia({ colorScheme });
        await page.setViewportSize(viewport);
        faults.push(...(await faultsOf(page, options)).map((fault) => `${path}, ${look}: ${fault}`));
      }
    }
    expect(faults).toEqual([]);
  });
});
