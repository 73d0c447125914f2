import type { Authorship, VersionSelector } from '../../store/index.js';
import type { Cli } from '../cli.js';
import { refOf } from '../output/format.js';
import { bold } from '../output/text.js';

type Handler = (cli: Cli, name: string, version: VersionSelector, options: Authorship) => Promise<void>;

function handlerFor(change: 'activate' | 'deactivate'): Handler {
  return async (cli, name, version, { note }) => {
    const changed = await (await cli.engine()).prompts[change](name, version, { note });
    cli.result(changed, () => [bold(refOf(changed)), changed.active ? ' is active.' : ' is inactive.']);
  };
}

export const activate: Handler = handlerFor('activate');
export const deactivate: Handler = handlerFor('deactivate');
