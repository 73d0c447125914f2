import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { BIN } from '../../../test/support/cli.js';
import { folderWith } from '../../../test/support/folder-with.js';
import { MANUAL, ROOT, samplesOf } from './pages.js';

/** The real npx would ask a registry for a package that it cannot find. */
const PRELUDE = `exec 2>&1; npx() { [ "$1" = cuecard ] && node "${BIN}" "\${@:2}"; }\n`;

/** Shown output as a pattern: `…` stands for anything, and the width of white space does not count. */
function patternOf(shown) {
  const literal = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\s+/g, '\\s+');
  const pieces = shown.split('…').map((piece) => literal(piece.trim()));
  return new RegExp(pieces.join('.*'), 's');
}

/** These need a server, a browser or a provider, or have no example. Every other page is followed. */
const NOT_FOLLOWED = ['clients', 'concepts', 'console', 'methods', 'performance', 'reference', 'rules', 'server'];
const GUIDES = MANUAL.filter((page) => !NOT_FOLLOWED.includes(basename(page, '.md')));

/** The README and quick start of earlier releases, as they were. What a reader built from them must go on working. */
const RELEASES = 'test/fixtures/manuals';
const RELEASED = readdirSync(join(ROOT, RELEASES)).flatMap((version) =>
  ['README.md', 'quick-start.md'].map((name) => join(RELEASES, version, name)),
);

it.each(['README.md', ...GUIDES, ...RELEASED])(
  'does what %s says, in an empty folder with no key',
  (page) => {
    const cwd = folderWith();
    mkdirSync(join(cwd, 'node_modules'));
    symlinkSync(ROOT, join(cwd, 'node_modules/cuecard'));
    symlinkSync(join(ROOT, 'node_modules/zod'), join(cwd, 'node_modules/zod'));
    const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: cwd };

    let printed = '';
    let compared = 0;
    for (const { place, language, file, text } of samplesOf(page).filter(({ runs }) => runs)) {
      if (file) {
        mkdirSync(dirname(join(cwd, file)), { recursive: true });
        writeFileSync(join(cwd, file), `${text}\n`);
      } else if (language === 'text') {
        expect(printed, `${place}:\n${printed}`).toMatch(patternOf(text));
        compared++;
      } else if (language === 'sh') {
        const { status, stdout } = spawnSync('bash', ['-ec', PRELUDE + text], { cwd, env, encoding: 'utf8' });
        expect(status, `${place}:\n${stdout}`).toBe(0);
        printed = stdout;
      }
    }
    expect(compared, 'A guide shows the output of its example').toBeGreaterThan(0);
  },
  180_000,
);
