import { type JsonObject, objectOf } from '../../data/index.js';
import type { ModelSettings } from '../../model/index.js';
import { innermost, isChatModel } from './model-shape.js';

/** The fields in which LangChain's chat models hold each setting. */
const FIELDS = {
  temperature: ['temperature'],
  topP: ['topP'],
  topK: ['topK'],
  maxOutputTokens: ['maxTokens', 'maxOutputTokens', 'maxCompletionTokens', 'numPredict'],
  stopSequences: ['stopSequences', 'stop'],
  presencePenalty: ['presencePenalty'],
  frequencyPenalty: ['frequencyPenalty'],
  seed: ['seed'],
} satisfies { [Setting in keyof ModelSettings]: string[] };

/**
 * The model with a prompt's settings, wherever it was constructed without its own. LangChain has no call options for
 * them, and other calls share the model, so they go on a copy.
 */
export function withSettings<Runnable>(runnable: Runnable, settings: ModelSettings): Runnable {
  const model = objectOf(runnable);
  const own = objectOf(model.lc_kwargs);
  const changes: JsonObject = {};
  for (const [setting, fields] of innermost(model) === model ? Object.entries(FIELDS) : []) {
    const value = settings[setting as keyof typeof FIELDS];
    if (value === undefined || fields.some((field) => own[field] !== undefined)) continue;
    for (const field of fields) if (field in model) changes[field] = value;
  }
  // A binding wraps its model, and `ChatOpenAI` hands each call to one of two models within it.
  for (const [field, inner] of Object.entries(model)) {
    if (!isChatModel(inner)) continue;
    const changed = withSettings(inner, settings);
    if (changed !== inner) changes[field] = changed;
  }
  if (Object.keys(changes).length === 0) return runnable;
  return Object.assign(Object.create(Object.getPrototypeOf(model)), model, changes);
}
