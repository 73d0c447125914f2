import { z } from 'zod';
import type { RunEvent, RunInput, RunOptions } from '../../agent/index.js';
import { InputError } from '../../core/index.js';
import { isRecord } from '../../data/index.js';
import type { Cuecard } from '../../engine/index.js';
import type { JsonSchema } from '../../gate/index.js';
import { checkSettings } from '../../model/index.js';
import { checkReference, type PromptDraft as Draft, parseRef } from '../../prompt/index.js';
import { requireRole } from '../access/index.js';
import { streamEvents } from '../http/index.js';
import { type Route, route, type Scope } from './route.js';
import {
  anything,
  Binding,
  flag,
  maybeAnything,
  maybeFlag,
  maybeText,
  messages,
  named,
  number,
  PromptDraft,
  Run,
  Settings,
  source,
  text,
  textOrNull,
  tools,
  UsedPrompt,
} from './shapes/index.js';

/** Each partial repeats the whole output so far, so sending them all would take quadratic time. */
const PARTIAL_EVERY_MS = 100;

/** Left as it came, since a copy would drop a key named `__proto__`. The engine checks it. */
const described = (description: string): typeof maybeAnything => maybeAnything.describe(description);

const Call = named(
  'Call',
  z.strictObject({
    agent: maybeText,
    prompt: described('A reference {id, version?, label?, variables?}, or text such as name@3.'),
    draft: described('An unsaved PromptDraft. It needs an editor key.'),
    input: described('Text, a list of messages, or any other JSON.'),
    context: described("The template's variables, by name."),
    history: z.array(anything).optional(),
    domain: maybeText,
    framework: maybeText,
    unit: maybeText,
    sessionId: maybeText,
    model: maybeText,
    settings: described('ModelSettings, merged over the stored ones.'),
    output: described('A JSON Schema, in place of the stored one.').refine(
      (schema) => schema == null || isRecord(schema),
      'expected an object',
    ),
    instructions: maybeText,
    examples: maybeFlag,
    source: source.optional(),
  }),
);

const call = { method: 'POST', role: 'app', input: Call } as const;

export const callRoutes: Route[] = [
  route({
    ...call,
    path: '/render',
    summary: 'See the messages that a run would send',
    output: z.object({
      prompt: UsedPrompt,
      messages,
      model: maybeText,
      settings: Settings,
      output: maybeAnything,
      tools,
    }),
    handle: (request, scope) => scope.cuecard.render(...toJob(request, scope)),
  }),
  route({
    method: 'POST',
    path: '/prompts/pin',
    role: 'editor',
    summary: 'See the partials that a draft would be saved with. Send them back with keepPartials to hold them',
    input: z.strictObject({ prompt: described('An unsaved PromptDraft.') }),
    output: PromptDraft.pick({ partials: true }),
    handle: ({ prompt }, { cuecard }) => ({ partials: cuecard.prompts.draft(prompt as Draft).partials }),
  }),
  route({
    ...call,
    path: '/explain',
    summary: 'See which prompt a call gets, and why each other lost',
    output: z.object({
      prompt: UsedPrompt,
      domain: textOrNull,
      framework: textOrNull,
      rollout: textOrNull,
      candidates: z.array(z.object({ name: text, version: number, bind: Binding, lost: textOrNull })),
    }),
    handle(request, scope) {
      const [target, , options] = toJob(request, scope);
      return scope.cuecard.explain(target, options);
    },
  }),
  route({
    ...call,
    path: '/run',
    summary: 'Run a prompt or an agent. Tool calls are returned, not executed',
    output: Run,
    handle: (request, scope) => scope.cuecard.run(...toJob(request, scope)),
  }),
  route({
    ...call,
    path: '/run/stream',
    summary: 'The same as events. The last is `done`, with the run, or `error`',
    streams: true,
    output: z.looseObject({ type: z.enum(['start', 'text', 'partial', 'reask', 'tool-call', 'done', 'error']) }),
    handle: (request, scope) => streamEvents(scope.http, thinned(scope.cuecard.stream(...toJob(request, scope)))),
  }),
  route({
    method: 'POST',
    path: '/feedback',
    role: 'app',
    summary: 'Score a run, from 0 to 1 for each metric',
    input: z.strictObject({ runId: text, metrics: z.record(text, z.union([number, flag])) }),
    handle: ({ runId, metrics }, { cuecard }) => cuecard.feedback(runId, metrics),
  }),
];

type Target = Parameters<Cuecard['resolve']>[0];

function toJob(request: z.infer<typeof Call>, { cuecard, caller, signal }: Scope): [Target, RunInput, RunOptions] {
  const { agent, prompt, draft, input, context, settings, output, ...rest } = request;
  const options: RunOptions = {
    ...rest,
    context: (context ?? undefined) as RunOptions['context'],
    output: (output ?? undefined) as JsonSchema | undefined,
    settings: checkSettings(settings),
    executeTools: false,
    signal,
  };
  const given = (input ?? undefined) as RunInput;
  if (draft != null) {
    requireRole(caller, 'editor', 'use an unsaved draft');
    if (prompt != null) throw new InputError('Give `prompt` or `draft`, not both.');
    const source = rest.source === 'eval' ? 'eval' : 'playground';
    return [{ agent, draft: cuecard.prompts.draft(draft as Draft) }, given, { ...options, source }];
  }
  if (prompt != null) {
    return [{ agent, prompt: typeof prompt === 'string' ? parseRef(prompt) : checkReference(prompt) }, given, options];
  }
  if (agent === undefined) throw new InputError('Say what to run: an `agent`, a `prompt` or a `draft`.');
  return [agent, given, options];
}

async function* thinned(events: AsyncIterable<RunEvent<unknown>>): AsyncGenerator<RunEvent<unknown>> {
  let partialAt = 0;
  for await (const event of events) {
    if (event.type === 'raw') continue;
    if (event.type === 'partial') {
      if (Date.now() - partialAt < PARTIAL_EVERY_MS) continue;
      partialAt = Date.now();
    }
    yield event;
  }
}
