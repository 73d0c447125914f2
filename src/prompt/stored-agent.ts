import { defined } from '../data/index.js';
import { readModels, readOptionalText, readRecord } from './fields.js';
import { readIdentifier } from './names.js';
import { readSchema } from './schema.js';
import type { StoredAgent } from './version.js';

const TEXT_KEYS = ['type', 'description', 'domain', 'framework', 'defaultPromptTemplateId'];

/** Checks an agent's definition from outside. `id` and `name` each default to the other. */
export function toStoredAgent(definition: unknown): StoredAgent {
  const fields = readRecord(definition, [], ['id', 'name', 'model', 'output', ...TEXT_KEYS]);
  const name = readIdentifier(fields.name ?? fields.id, [fields.name == null && fields.id != null ? 'id' : 'name']);
  return defined({
    id: readIdentifier(fields.id ?? name, ['id']),
    name,
    ...Object.fromEntries(TEXT_KEYS.map((key) => [key, readOptionalText(fields[key], [key])])),
    model: readModels(fields.model, ['model']),
    output: fields.output == null ? undefined : readSchema(fields.output, ['output']),
  });
}
