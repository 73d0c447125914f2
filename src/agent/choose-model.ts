import { InputError, messageOf } from '../core/index.js';
import { isOutage, listModels, type Model, type ModelChoice, type OneModel, type Pricing } from '../model/index.js';
import type { RunState } from './run-state.js';

type Connect = (choice: OneModel | undefined) => Model | Promise<Model>;

/** A run's models: the one in use, and the fallbacks that have not been tried. Each is connected when its turn comes. */
export interface ModelQueue {
  model: Model;
  untried: OneModel[];
  connect: Connect;
}

export async function connectFirst(
  state: RunState,
  choice: ModelChoice | undefined,
  connect: Connect,
): Promise<ModelQueue> {
  const [first, ...untried] = listModels(choice);
  // Nothing is rendered for a server that holds the prompts, so another kind of model would get no prompt.
  if (untried.some((other) => hostsPrompts(other) !== hostsPrompts(first))) {
    throw new InputError('A list of models cannot mix `hostedPrompts` with other models.', { code: 'unknown_model' });
  }
  state.model = await connect(first);
  return { model: state.model, untried, connect };
}

/** Moves on to the next model if this error is an outage and there is one. Otherwise it throws the error. */
export async function fallBack(state: RunState, queue: ModelQueue, error: unknown): Promise<void> {
  if (!isOutage(error)) throw error;
  while (queue.untried.length > 0) {
    try {
      const next = await queue.connect(queue.untried.shift());
      // An adapter that is bound to one model gives that one for every name.
      if (next.id === queue.model.id && state.options.connect) continue;
      state.fallbacks.push(queue.model.id);
      state.model = next;
      queue.model = next;
      return;
    } catch (unusable) {
      error.message += ` A fallback could not be tried: ${messageOf(unusable)}`;
    }
  }
  throw error;
}

/** Whether the model's server holds the prompts, and so is sent the reference in place of the text. */
export function hostsPrompts(choice: ModelChoice | undefined): boolean {
  const first = Array.isArray(choice) ? choice[0] : choice;
  return typeof first === 'object' && first !== null && 'hostsPrompts' in first && first.hostsPrompts === true;
}

/** Each reply is priced as its own model's. Null if there was none, or the cost of one is unknown. */
export function costOf({ replies }: RunState, price: Pricing): number | null {
  let cost: number | null = null;
  for (const { model, usage, billing } of replies) {
    const amount = price(model, usage, billing);
    if (amount === null) return null;
    cost = (cost ?? 0) + amount;
  }
  return cost;
}
