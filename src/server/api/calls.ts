import { noModel, REFINED_BY_CLIENT, type RunEvent, type RunInput, type RunOptions } from '../../agent/index.js';
import type { CheckedInput } from '../../contract/index.js';
import { InputError } from '../../core/index.js';
import { type AnyTarget, type Cuecard, renderAgain } from '../../engine/index.js';
import { checkSettings } from '../../model/index.js';
import { checkReference, parseRef } from '../../prompt/index.js';
import { requireRole } from '../access/index.js';
import { resourcesOfCall } from '../gateway/index.js';
import type { EngineContext, RouteHandlers } from './handler.js';

/** Each partial repeats the whole output so far, so sending them all would take quadratic time. */
const PARTIAL_EVERY_MS = 100;

export const callHandlers = {
  'POST /render': (request, context) => engineOf(request, context).render(...toRunArguments(request, context)),
  'POST /run': (request, context) => engineOf(request, context).run(...toRunArguments(request, context)),
  'POST /run/stream': (request, context) =>
    throttlePartials(engineOf(request, context).stream(...toRunArguments(request, context))),
  'POST /explain'(request, context) {
    const [target, , options] = toRunArguments(request, context);
    return engineOf(request, context).explain(target, options);
  },
  'POST /feedback': ({ runId, metrics, comment }, { cuecard }) => cuecard.feedback(runId, metrics, { comment }),
  'GET /runs/messages': async ({ id }, { cuecard }) => ({
    messages: await renderAgain(cuecard, await cuecard.runs.get(id)),
  }),
} satisfies RouteHandlers<EngineContext>;

function engineOf({ environment }: { environment?: string }, { cuecard, caller }: EngineContext): Cuecard {
  if (environment === undefined) return cuecard;
  if (caller) requireRole(caller, 'editor', 'choose an environment');
  return cuecard.forEnvironment(environment);
}

function toRunArguments(
  { agent, prompt, draft, input, settings, environment, refined, ...rest }: CheckedInput<'POST /run'>,
  context: EngineContext,
): [AnyTarget, RunInput, RunOptions] {
  const { caller, signal, ownerOf } = context;
  const cuecard = engineOf({ environment }, context);
  const connect: RunOptions['connect'] = async (choice, version, { messages }) => {
    if (caller) await ownerOf?.(caller).checkResources(resourcesOfCall(messages, version.settings, options.settings));
    return cuecard.models.get(choice ?? noModel(version));
  };
  const options = { ...rest, settings: checkSettings(settings), executeTools: false, signal, connect } as RunOptions;
  if (refined) Object.assign(options, { [REFINED_BY_CLIENT]: true });
  const given = (input ?? undefined) as RunInput;
  // A trial never counts as an environment's traffic.
  if (draft !== undefined || environment !== undefined) options.source = rest.source === 'eval' ? 'eval' : 'playground';
  if (draft !== undefined) {
    if (caller) requireRole(caller, 'editor', 'use an unsaved draft');
    if (prompt !== undefined) throw new InputError('Give `prompt` or `draft`, not both.');
    return [{ agent, draft: cuecard.prompts.draft(draft) }, given, options];
  }
  if (prompt !== undefined) {
    return [{ agent, prompt: typeof prompt === 'string' ? parseRef(prompt) : checkReference(prompt) }, given, options];
  }
  if (agent === undefined) throw new InputError('Say what to run: an `agent`, a `prompt` or a `draft`.');
  return [agent, given, options];
}

async function* throttlePartials(events: AsyncIterable<RunEvent<unknown>>): AsyncGenerator<RunEvent<unknown>> {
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
