import { defined, unlessEmpty } from '../data/index.js';
import { hasRefinement } from '../gate/internal.js';
import { checkSettings, mergeSettings } from '../model/index.js';
import type { RunSetup } from '../record/index.js';
import type { ResolvedLimits } from './options.js';
import type { RunState } from './run-state.js';

/** What a call brought itself, besides its content, so that a shadow's worker can make it again on another version. */
export function shadowSetupOf({ agent, options }: RunState, { maxReasks, prose }: ResolvedLimits): RunSetup['shadow'] {
  if (agent?.checks?.length) return { skip: 'checks_in_code' };
  const ownModel = (options.connect?.model ?? options.model ?? agent?.model) !== undefined;
  const refined = hasRefinement(options.output === undefined ? agent?.output : options.output) || undefined;
  try {
    const added = options.connect?.adds?.();
    if (added?.unrecorded) return { skip: 'client_tools_or_files' };
    const settings = checkSettings(mergeSettings(mergeSettings(agent?.settings, options.settings), added?.settings));
    const copies = structuredClone({ settings: unlessEmpty(settings), signals: agent?.signals });
    return defined({ ownModel, refined, executeTools: options.executeTools, ...copies, maxReasks, prose });
  } catch {
    // They may hold an address or a key, which is never stored.
    return { skip: 'settings_not_kept' };
  }
}
