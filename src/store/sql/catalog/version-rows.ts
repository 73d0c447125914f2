import { type Insertable, type RawBuilder, sql } from 'kysely';
import { messageOf } from '../../../core/index.js';
import { unlessEmpty } from '../../../data/index.js';
import {
  hashContent,
  type PromptContent,
  type PromptVersion,
  readExamples,
  readVariables,
} from '../../../prompt/index.js';
import { toColumn } from '../../../record/index.js';
import { parseColumn, withoutNulls } from '../db/stored-json.js';
import type { PromptTemplatesTable, VersionRow } from '../db/tables.js';

const EPOCH = new Date(0).toISOString();
/** Postgres's spellings of a boolean, which a seed shared between the databases brings to SQLite as text. */
const TRUE = /^(1|t|true|y|yes|on)$/i;
const FALSE = /^(0|f|false|n|no|off)$/i;

/** SQLite keeps whatever it is given, such as the blob that its shell's `readfile()` makes. */
export function castToText(expression: string): RawBuilder<string> {
  return sql.raw<string>(`cast(${expression} as text)`);
}

/** What to select. The public JSON columns of a row that Cuecard wrote are only a copy. */
export const VERSION_COLUMNS = [
  'prompt_template_id',
  'name',
  'version',
  'agent_type',
  'agent_definition_id',
  'domain_id',
  'framework_id',
  'is_active',
  'is_draft',
  'created_at',
  'cuecard_content',
  'cuecard_unnamed',
  castToText('tenant_id').as('tenant_id'),
  castToText('system_prompt').as('system_prompt'),
  castToText('case when cuecard_content is null then few_shot_json end').as('few_shot_json'),
  castToText('case when cuecard_content is null then variables_json end').as('variables_json'),
] as const;

/** Never throws: the first column that cannot be read becomes the version's `problem`. */
export function toVersion(row: VersionRow, knownHash?: string): PromptVersion {
  let problem: PromptVersion['problem'];
  function read<K extends keyof VersionRow, T>(column: K, reader: (value: VersionRow[K]) => T): T | undefined {
    try {
      return reader(row[column]);
    } catch (error) {
      problem ??= { column, message: messageOf(error).replace(/\.?$/, '.') };
      return undefined;
    }
  }

  const bind = withoutNulls({
    agentType: row.agent_type || null,
    agentId: row.agent_definition_id || null,
    tenant: row.tenant_id || null,
    domain: row.domain_id || null,
    framework: row.framework_id || null,
  });
  const content: PromptContent = {
    template: read('system_prompt', readTemplate) ?? '',
    ...withoutNulls({
      examples: read('few_shot_json', (text) => (text ? unlessEmpty(readExamples(parseColumn(text))) : undefined)),
      variables: read('variables_json', (text) => (text ? unlessEmpty(readVariables(parseColumn(text))) : undefined)),
      bind: unlessEmpty(bind),
    }),
    ...read('cuecard_content', (text) => text && JSON.parse(text)),
  };
  return {
    id: row.prompt_template_id,
    name: row.name,
    version: read('version', readNumber) ?? 0,
    hash: knownHash ?? hashContent(content),
    active: read('is_active', (value) => readFlag(value ?? true)) ?? true,
    draft: read('is_draft', (value) => readFlag(value ?? false)) ?? false,
    createdAt: read('created_at', readTimestamp) ?? EPOCH,
    ...content,
    ...(Boolean(row.cuecard_unnamed) && { unnamed: true }),
    ...(problem && { problem }),
  };
}

export function toRow(stored: PromptVersion): Insertable<PromptTemplatesTable> {
  const { id, name, version, hash: _, active, draft, createdAt, template, bind, ...rest } = stored;
  return {
    prompt_template_id: id,
    name,
    version,
    agent_type: bind?.agentType ?? null,
    agent_definition_id: bind?.agentId ?? null,
    tenant_id: bind?.tenant ?? null,
    domain_id: bind?.domain ?? null,
    framework_id: bind?.framework ?? null,
    system_prompt: template,
    few_shot_json: toColumn(rest.examples),
    variables_json: toColumn(rest.variables),
    is_active: active,
    is_draft: draft,
    created_at: createdAt,
    updated_at: createdAt,
    cuecard_content: JSON.stringify(rest),
  };
}

function readTemplate(text: string | null): string {
  if (text === null) throw new Error('It is null.');
  return text;
}

function readNumber(value: unknown): number {
  if (!/^-?\d+$/.test(String(value))) throw new Error(`${value} is not a whole number.`);
  return Number(value);
}

function readFlag(value: unknown): boolean {
  const text = String(value).trim();
  if (!TRUE.test(text) && !FALSE.test(text)) throw new Error(`"${text}" is neither TRUE nor FALSE.`);
  return TRUE.test(text);
}

/** A time with no zone is UTC, as it is to SQLite. A number counts seconds, or if it is large milliseconds, from 1970. */
function readTimestamp(value: unknown): string {
  const text = String(value ?? EPOCH).trim();
  const time = /^\d{9,}(\.\d+)?$/.test(text)
    ? Number(text) * (Number(text) < 1e11 ? 1000 : 1)
    : Date.parse(/:\d\d[^:]*(z|utc|gmt|[+-]\d\d(:?\d\d)?)$/i.test(text) ? spaced(text) : `${spaced(text)} UTC`);
  if (Number.isNaN(time)) throw new Error(`"${text}" is not a time. Write it as 2025-01-31 09:30:00.`);
  return new Date(time).toISOString();
}

/** With a space in place of its `T`, a time may have any spelling of its zone. */
function spaced(time: string): string {
  return time.replace(/(?<=\d)t(?=\d)/i, ' ');
}
