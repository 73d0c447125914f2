import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';

/** The headless shell is the same engine without the browser around it, and saves a fifth of the time. */
const PROGRAMS = ['chromium-headless-shell', 'chromium'];
const folders = (process.env.PATH ?? '').split(delimiter);

export const executablePath =
  process.env.CUECARD_TEST_CHROMIUM ??
  PROGRAMS.flatMap((program) => folders.map((folder) => join(folder, program))).find(existsSync);

const DISABLED_FEATURES = [
  // Each window would load two pages for its address bar, and keep a spare process.
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxFullPopup',
  'SpareRendererForSitePerProcess',
  // Each page load would get a new frame and compositor.
  'RenderDocument',
  // This list replaces Playwright's. These of its own keep Chromium off the internet, and navigation predictable.
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
  'ThirdPartyStoragePartitioning',
];

/** Chromium, without the work that pays off only for a person at a screen. */
export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath,
    args: [
      `--disable-features=${DISABLED_FEATURES}`,
      '--disable-gpu',
      '--disable-software-rasterizer',
      '--force-prefers-reduced-motion',
      // No page lives long enough to earn back optimised code.
      '--js-flags=--no-opt --no-maglev',
    ],
    // The process goes on to run other tests, and its signals are the test runner's.
    handleSIGHUP: false,
    handleSIGINT: false,
    handleSIGTERM: false,
  });
}
