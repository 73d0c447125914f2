import { InputError } from '../../../core/index.js';
import { parseJson } from '../../../data/index.js';
import type { PromptVersion } from '../../../prompt/index.js';
import { toColumn } from '../../../record/index.js';
import { toAgent } from '../catalog/agents.js';
import { toVersion } from '../catalog/version-rows.js';
import type { ArchivedRow } from './tables.js';

// Anyone's SQL may have written the two public tables, in spellings that only one of the databases takes.

const JSON_COLUMNS = ['few_shot_json', 'variables_json', 'output_schema_json'];

export function versionIn(row: ArchivedRow): PromptVersion {
  const copies = row.cuecard_content === undefined ? {} : { few_shot_json: null, variables_json: null };
  return toVersion({ system_prompt: null, ...row, ...copies } as never);
}

/** `jsonb` respells the JSON columns. Where they only copy what Cuecard keeps as text, the text gives them back. */
export function withExactCopies(row: ArchivedRow): ArchivedRow {
  if (row.cuecard_content !== undefined) {
    const { examples, variables } = versionIn(row);
    return { ...row, ...copy('few_shot_json', examples), ...copy('variables_json', variables) };
  }
  const isCopy = row.cuecard_output !== undefined && toColumn(agentIn(row).output) === row.cuecard_output;
  return isCopy ? { ...row, output_schema_json: String(row.cuecard_output) } : row;
}

/** What a row means, whatever its spelling and whenever it was stored. */
export function comparableVersion(row: ArchivedRow): ArchivedRow {
  const { id, hash, draft, active, problem } = versionIn(row);
  return { prompt_template_id: id, content: `${hash} ${problem?.column}`, is_draft: draft, is_active: active };
}

export function comparableAgent(row: ArchivedRow): ArchivedRow {
  const { problem, ...agent } = agentIn(row);
  return { definition: `${JSON.stringify(agent)} ${problem?.column}` };
}

/** Text that is not JSON becomes a JSON string, so that a malformed row stays malformed and loses nothing. */
export function forPostgres(row: ArchivedRow): ArchivedRow {
  const typed = { ...row };
  for (const column of JSON_COLUMNS.filter((name) => name in row)) {
    const text = String(row[column]).trim() || 'null';
    typed[column] = parseJson(text) === undefined ? JSON.stringify(row[column]) : text;
  }
  if (!('prompt_template_id' in row)) return typed;

  const { problem, active, draft, createdAt } = versionIn({ ...row, few_shot_json: '', variables_json: '' });
  if (problem && problem.column !== 'cuecard_content') {
    throw new InputError(
      `Postgres cannot hold the ${problem.column} of the row "${row.prompt_template_id}". ${problem.message} ` +
        'Replace the row in its source, and export again.',
    );
  }
  const updated = versionIn({ system_prompt: '', version: 1, created_at: row.updated_at ?? createdAt });
  const updated_at = updated.problem ? createdAt : updated.createdAt;
  return { ...typed, is_active: active, is_draft: draft, created_at: createdAt, updated_at };
}

function agentIn(row: ArchivedRow): ReturnType<typeof toAgent> {
  return toAgent({ output_schema_json: null, ...row } as never);
}

function copy(column: string, value: unknown): ArchivedRow {
  const text = toColumn(value);
  return text === null ? {} : { [column]: text };
}
