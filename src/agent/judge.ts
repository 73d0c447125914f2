import type { FullGateResult, Issue, Repair } from '../gate/index.js';
import type { ModelReply } from '../model/index.js';
import { runAgentCode } from './agent.js';
import type { Call } from './call.js';
import type { Frame } from './frame.js';

type Verdict = FullGateResult<unknown>;

const UNFINISHED: Partial<Record<ModelReply['finish'], string>> = {
  length: 'The reply was cut off at the token limit. Make it shorter.',
  broken: 'The reply broke off before its end.',
};

/** Whether a reply is the run's answer: it must have ended properly, pass the gate, and pass the agent's checks. */
export function judge(call: Call, { gate }: Frame, reply: ModelReply): Verdict | Promise<Verdict> {
  const unfinished = reply.problem ?? UNFINISHED[reply.finish];
  if (unfinished) return { ok: false, issues: [{ kind: 'truncated', path: '', message: unfinished }] };

  const { text } = reply;
  const verdict: Verdict | Promise<Verdict> = gate?.checkAsync(text) ?? {
    ok: true,
    value: text,
    json: text,
    repairs: [],
  };
  return call.agent?.checks?.length || reply.nullForAbsent ? review(call, reply, verdict) : verdict;
}

async function review(
  { agent, options }: Call,
  reply: ModelReply,
  pending: Verdict | Promise<Verdict>,
): Promise<Verdict> {
  const verdict = await pending;
  if (!verdict.ok) return verdict;

  const issues: Issue[] = [];
  const scope = { context: options.context ?? {}, signal: options.signal };
  for (const check of agent?.checks ?? []) {
    const objections = await runAgentCode(`A check of agent '${agent?.name}'`, () => check(verdict.value, scope));
    for (const message of listObjections(objections)) issues.push({ kind: 'check', path: '', message });
  }
  if (issues.length > 0) return { ok: false, issues };
  return withoutAskedNulls(verdict, reply);
}

/** A null that the provider was told to write for an absent field is no fault of the model's, so no repair. */
export function withoutAskedNulls<T extends { repairs?: Repair[] }>(checked: T, reply: ModelReply): T {
  if (!reply.nullForAbsent) return checked;
  return { ...checked, repairs: checked.repairs?.filter(({ kind }) => kind !== 'null_optional') };
}

/** An untyped check may answer like a predicate, and `false` must not count as a pass. */
function listObjections(objections: unknown): string[] {
  if (objections === false) return ["The answer failed one of the application's checks."];
  return [objections].flat().filter((message): message is string => typeof message === 'string' && message !== '');
}
