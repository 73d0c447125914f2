// The tools. All but the manual's are operations of the table, which gives their inputs, checks and roles.
import type { Tool } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { LATEST, labelledVersion, liveVersion, type PromptEntry } from '../../catalog/index.js';
import {
  inputOf,
  loadSchemas,
  type Operation,
  type Schemas,
  SERVER_OPERATIONS,
  STORE_OPERATIONS,
} from '../../contract/index.js';
import { InputError, NotFoundError } from '../../core/index.js';
import { isRecord, type JsonObject, remember } from '../../data/index.js';
import { hasRole, type KeyHolder, requireRole } from '../access/index.js';
import { findPage, manualPages } from './manual.js';

/** Carries out an operation in the caller's name. */
export type CallOperation = (operation: Operation, fields: JsonObject, signal: AbortSignal) => Promise<unknown>;

interface OperationTool {
  operation: Operation;
  /** Follows the operation's summary. */
  advice?: string;
  /** Fields that no caller can set, whatever its role, with the values that they always have. */
  fixed?: JsonObject;
  /** In place of the operation's own, where those would fill an assistant's context. */
  defaults?: JsonObject;
  shorten?(result: never): unknown;
  /** It stores something, though nothing that is live. */
  writes?: true;
}

const { prompts, runs, datasets, evals } = STORE_OPERATIONS;
const { diff, render, runEval } = SERVER_OPERATIONS;
const SHORT_PAGE = { limit: 20 };

/** None may change what a call resolves to. That rules out `rollouts.status`, which applies a decision that is due. */
const TOOLS = new Map<string, OperationTool>(
  Object.entries({
    list_prompts: { operation: prompts.list },
    get_prompt: {
      operation: prompts.get,
      advice: 'The live, newest and labelled versions come whole. diff_prompt shows the others.',
      shorten: withoutOldContent,
    },
    diff_prompt: { operation: diff },
    render_prompt: { operation: render, advice: 'It calls no model.' },
    list_runs: {
      operation: runs.list,
      advice: 'Failing runs have the outcome "failed". Times are milliseconds since 1970.',
      defaults: SHORT_PAGE,
    },
    get_run: { operation: runs.get },
    get_stats: { operation: runs.stats },
    list_datasets: { operation: datasets.list },
    save_draft: {
      operation: prompts.save,
      advice:
        'It does not go live. Send the whole prompt, since what is left out is not carried over. ' +
        'Give the newest version that you read as expectedVersion.',
      fixed: { release: false, force: false },
      writes: true,
    },
    run_eval: {
      operation: runEval,
      advice: 'It calls models, which costs money. Give versions, and one of rows, file, dataset and replay.',
      writes: true,
    },
    list_eval_rows: { operation: evals.rows, defaults: SHORT_PAGE },
    request_release: {
      operation: prompts.requestRelease,
      advice: 'Nothing changes until a person approves it, in the console or on the command line.',
      writes: true,
    },
  } satisfies Record<string, OperationTool>),
);

/** The manual is also offered as resources, which many assistants cannot open by themselves. */
const READ_MANUAL = {
  name: 'read_manual',
  description: "Read a page of Cuecard's manual. Without a page, list them.",
  inputSchema: { type: 'object', properties: { page: { type: 'string' } }, additionalProperties: false },
  annotations: { readOnlyHint: true },
} satisfies Tool;

const described = new Map<OperationTool, Tool>();

/** The tools that the caller's role allows. With no caller, the process has the store itself, and gets them all. */
export async function listMcpTools(caller: KeyHolder | undefined): Promise<Tool[]> {
  const s = await loadSchemas();
  const allowed = [...TOOLS].filter(([, { operation }]) => !caller || hasRole(caller, leastRole(operation)));
  return [...allowed.map(([name, tool]) => remember(described, tool, () => describeTool(name, tool, s))), READ_MANUAL];
}

/** Gives the result as the text that an assistant reads. */
export async function callTool(
  { name, arguments: given = {} }: { name: string; arguments?: JsonObject },
  { caller, call, signal }: { caller: KeyHolder | undefined; call: CallOperation; signal: AbortSignal },
): Promise<string> {
  if (name === READ_MANUAL.name) return readManual(given);
  const tool = TOOLS.get(name);
  if (!tool) throw new NotFoundError('tool', `There is no tool "${name}".`);
  if (caller) requireRole(caller, leastRole(tool.operation), `use ${name}`);

  const known = Object.keys(shapeOf(tool, await loadSchemas()));
  const stray = Object.keys(given).find((field) => !known.includes(field));
  if (stray !== undefined) throw new InputError(`${name} does not take "${stray}". It takes ${known.join(', ')}.`);
  const result = await call(tool.operation, { ...tool.defaults, ...given, ...tool.fixed }, signal);
  return JSON.stringify(tool.shorten ? tool.shorten(result as never) : result);
}

async function readManual({ page }: JsonObject): Promise<string> {
  if (page) return (await findPage(String(page))).text;
  return (await manualPages()).map(({ path, title }) => `${path}: ${title}`).join('\n');
}

function leastRole({ role }: Operation): KeyHolder['role'] {
  return role === 'anyone' ? 'app' : role;
}

/** The fields that a caller may give. The actor is the key's name, or the operating system's user. */
function shapeOf({ operation, fixed = {} }: OperationTool, s: Schemas): Record<string, z.ZodType> {
  const fields = Object.entries(inputOf(operation, s).shape);
  return Object.fromEntries(fields.filter(([name]) => name !== 'actor' && !Object.hasOwn(fixed, name)));
}

function describeTool(name: string, tool: OperationTool, s: Schemas): Tool {
  const { operation, advice = '', defaults = {}, writes } = tool;
  const inputSchema = toJsonSchema(z.strictObject(shapeOf(tool, s)), s);
  for (const [field, value] of Object.entries(defaults)) {
    Object.assign(inputSchema.properties?.[field] ?? {}, { default: value });
  }
  return {
    name,
    description: `${operation.summary}. ${advice}`.trim(),
    inputSchema,
    annotations: { readOnlyHint: !writes, destructiveHint: false, openWorldHint: operation === runEval },
  };
}

/** A tool's schema stands alone, so each reference to the OpenAPI document is replaced by what it names. */
function toJsonSchema(schema: z.ZodType, s: Schemas): Tool['inputSchema'] {
  const converted = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return JSON.parse(JSON.stringify(converted), (key, value: unknown) => {
    if (key === '$schema') return undefined;
    if (!isRecord(value) || typeof value.$ref !== 'string') return value;
    const { $ref, ...rest } = value;
    return { ...toJsonSchema(s[$ref.replace(/.*\//, '') as keyof Schemas] as z.ZodType, s), ...rest };
  });
}

function withoutOldContent(entry: PromptEntry): unknown {
  const live = liveVersion(entry)?.version;
  const inUse = [live, labelledVersion(entry, LATEST)?.version, entry.versions.at(-1)?.version];
  const whole = new Set([...inUse, ...Object.values(entry.labels)]);
  // `draft` says only that a version needs a label to be live, but an assistant would read it as "not released".
  const versions = entry.versions.map(({ draft: _, ...stored }) => {
    const { version, active, createdAt, createdBy, note } = stored;
    return whole.has(version) ? stored : { version, active, createdAt, createdBy, note };
  });
  return { ...entry, live: live ?? null, versions };
}
