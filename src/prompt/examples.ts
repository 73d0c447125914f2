import { describeIssues, type Gate, type Issue, type JsonSchema } from '../gate/index.js';
import { cpuMs } from '../gate/internal.js';
import { FieldError } from './errors.js';
import { readJson, readList, readRecord } from './fields.js';
import { gateOfText } from './schema.js';
import type { Example } from './version.js';

/** Of processor time. The gate limits each check, but a prompt may bring thousands. */
const MAX_CHECKING_MS = 3_000;

/** Reads `[{ input, output }]`, each side a string or any JSON. */
export function readExamples(json: unknown): Example[] {
  return readList(json ?? [], ['examples']).map((item, index) => {
    const example = readRecord(item, ['examples', index], ['input', 'output']);
    const side = (key: keyof Example): unknown => {
      if (example[key] === undefined) throw new FieldError(['examples', index], `needs an "${key}".`);
      return readJson(example[key], ['examples', index, key]);
    };
    return { input: side('input'), output: side('output') };
  });
}

/** An error for each example whose output the schema rejects: it would teach the model a wrong answer. */
export function exampleErrors(examples: readonly Example[], schema: JsonSchema): FieldError[] {
  if (examples.length === 0) return [];
  const gate = gateOfText(schema);
  const deadline = cpuMs() + MAX_CHECKING_MS;
  const errors: FieldError[] = [];
  for (const [index, { output }] of examples.entries()) {
    if (cpuMs() > deadline) {
      return [new FieldError(['examples'], 'take too much work to check. Use fewer, or a simpler output schema.')];
    }
    const issues = outputIssues(output, gate);
    if (issues.length === 0) continue;
    errors.push(
      new FieldError(['examples', index, 'output'], `does not fit the output schema:\n${describeIssues(issues)}`),
    );
  }
  return errors;
}

/** A string may be the answer itself, or the answer's JSON text. */
function outputIssues(output: unknown, gate: Gate): Issue[] {
  const issues = gate.validate(output);
  if (issues.length === 0 || typeof output !== 'string') return issues;
  const reply = gate.check(output);
  if (!reply.ok) return reply.issues;
  return reply.repairs.length === 0 ? [] : issues;
}
