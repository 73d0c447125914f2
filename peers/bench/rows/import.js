import { execFileSync } from 'node:child_process';

/** Times the import alone, inside a fresh process. */
function importing(specifier) {
  const script = `const start = performance.now(); await import('${specifier}'); console.log(performance.now() - start);`;
  const options = { cwd: new URL('.', import.meta.url), encoding: 'utf8' };
  return () => ({
    measure: () => 1000 * execFileSync(process.execPath, ['--input-type=module', '-e', script], options),
  });
}

export const rows = [
  {
    name: 'Import cuecard/template',
    contenders: {
      cuecard: importing('cuecard/template'),
      dotprompt: importing('dotprompt'),
      langchain: importing('@langchain/core/prompts'),
    },
    targets: { dotprompt: 4 },
  },
];
