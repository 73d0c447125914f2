import { defined, stringOf } from '../../data/index.js';
import { readRecord } from '../fields.js';

/** Options of Gemini's own, which Genkit's files give beside the common settings. */
const GEMINI_OPTIONS = ['safetySettings', 'thinkingConfig', 'responseModalities', 'mediaResolution', 'imageConfig'];

/** The model and the settings, from wherever Dotprompt and Genkit put them. The settings have yet to be checked. */
export function readConfig(matter: Record<string, unknown>): { model: unknown; config: Record<string, unknown> } {
  const { version, ...given } = readRecord(matter.config ?? {}, ['config']);
  const entries = Object.entries({ ...defined({ toolChoice: matter.toolChoice }), ...given });
  const config = Object.fromEntries(entries.filter(([key]) => !GEMINI_OPTIONS.includes(key)));
  const gemini = entries.filter(([key]) => GEMINI_OPTIONS.includes(key));
  if (gemini.length > 0) {
    const options = readRecord(config.providerOptions ?? {}, ['config', 'providerOptions']);
    const google = readRecord(options.google ?? {}, ['config', 'providerOptions', 'google']);
    config.providerOptions = { ...options, google: { ...Object.fromEntries(gemini), ...google } };
  }

  // `version` names one release of the model, such as gemini-2.0-flash-001.
  const provider = /^[^/]+\//.exec(stringOf(matter.model) ?? '')?.[0];
  if (provider && typeof version === 'string') return { model: provider + version, config };
  return { model: matter.model, config: defined({ ...config, version }) };
}
