import { CuecardError, InputError, LimitError } from '../../../core/index.js';
import { isObject } from '../../../data/index.js';
import {
  checkLabel,
  checkName,
  type PromptContent,
  type PromptDraft,
  type PromptVersion,
  type StoredAgent,
  toPromptContent,
  toStoredAgent,
} from '../../../prompt/index.js';
import { checkInteger, checkKeys, optionalText } from '../../arguments.js';
import type { ImportedVersion, PushBatch } from '../../prompt-store.js';
import { withoutNulls } from '../stored-json.js';

const MAX_BATCH = 100_000;

/** A draft that has been checked, and whose partials are not yet pinned. */
export interface Submission {
  name: string;
  content: PromptContent;
  keepPartials: boolean;
  /** Only an imported version has the rest. */
  version?: number;
  labels?: string[];
  origin?: Partial<Pick<PromptVersion, 'createdAt' | 'createdBy' | 'note'>>;
}

export function checkDraft(draft: PromptDraft): Submission {
  if (!isObject(draft)) throw new InputError("A prompt is an object such as { name: 'grader', template: '…' }.");
  return { name: checkName(draft.name), content: toPromptContent(draft), keepPartials: draft.keepPartials === true };
}

export function checkBatch(batch: PushBatch): { submissions: Submission[]; agents: StoredAgent[] } {
  checkKeys(batch, 'The batch', ['prompts', 'agents', 'imports']);
  const prompts = checkEach(batch.prompts, 'prompts', checkDraft);
  const imports = checkEach(batch.imports, 'imports', checkImport);
  const agents = checkEach(batch.agents, 'agents', toStoredAgent);
  refuseRepeats([
    ...[...prompts.map(({ name }) => name), ...new Set(imports.map(({ name }) => name))].map((name) => `"${name}"`),
    ...imports.map(({ name, version }) => `${name}@${version}`),
    ...imports.flatMap(({ name, labels = [] }) => labels.map((label) => `the label ${name}@${label}`)),
    ...agents.map(({ id }) => `the agent "${id}"`),
  ]);
  return { submissions: [...prompts, ...imports], agents };
}

/** Says which of many items an error is about, and keeps its class and fields. */
export function about<T>(subject: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof CuecardError) error.message = `${subject}: ${error.message}`;
    throw error;
  }
}

function checkImport(item: ImportedVersion): Submission {
  checkKeys(item, 'An imported version', ['prompt', 'version', 'labels', 'createdAt', 'createdBy', 'note']);
  const createdAt = optionalText(item.createdAt, 'createdAt');
  if (createdAt && Number.isNaN(Date.parse(createdAt))) throw new InputError('createdAt must be an ISO 8601 time.');
  return {
    ...checkDraft(item.prompt),
    version: checkInteger(item.version, 'version', 0),
    labels: item.labels == null ? undefined : checkEach(item.labels, 'labels', checkLabel),
    origin: withoutNulls({
      createdAt: createdAt && new Date(createdAt).toISOString(),
      createdBy: optionalText(item.createdBy, 'createdBy'),
      note: optionalText(item.note, 'note'),
    }),
  };
}

function checkEach<T, R>(items: readonly T[] | undefined, what: string, check: (item: T) => R): R[] {
  if (items == null) return [];
  if (!Array.isArray(items)) throw new InputError(`${what} must be a list.`);
  if (items.length > MAX_BATCH) throw new LimitError(`One push takes at most ${MAX_BATCH} ${what}. Split it.`);
  return Array.from(items, (item, index) => {
    const name = item?.name ?? item?.prompt?.name;
    return about(typeof name === 'string' ? `"${name.slice(0, 255)}"` : `${what}[${index}]`, () => check(item));
  });
}

function refuseRepeats(keys: readonly string[]): void {
  const seen = new Set<string>();
  for (const key of keys) {
    if (seen.has(key)) throw new InputError(`The batch has ${key} twice. Rename or remove one of them.`);
    seen.add(key);
  }
}
