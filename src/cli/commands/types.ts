import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { servedVersion } from '../../catalog/index.js';
import { count } from '../../data/index.js';
import { declarePrompts } from '../../files/index.js';
import type { Cli } from '../cli.js';
import { readable } from '../malformed.js';

export async function types(cli: Cli, { out, label }: { out?: string; label?: string }): Promise<void> {
  const { catalog } = await cli.engine({ label });
  const served = [...catalog.prompts.values()].flatMap(
    (entry) => servedVersion(catalog, entry) ?? entry.versions.findLast(({ active }) => active) ?? [],
  );
  const versions = readable(cli, served);
  const declarations = declarePrompts(versions);
  if (out !== undefined) {
    await mkdir(dirname(out), { recursive: true });
    await writeFile(out, declarations);
    cli.result({ path: out }, () => `Declared ${count(versions.length, 'prompt')} in ${out}.`);
  } else if (cli.json) cli.printJson({ declarations });
  else await cli.write(declarations);
}
