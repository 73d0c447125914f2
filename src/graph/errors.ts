import { CuecardError } from '../core/index.js';

/** A graph is wired wrongly, or one of its nodes or routers broke the rules. */
export class GraphError extends CuecardError {
  override readonly name: string = 'GraphError';

  constructor(code: 'invalid_graph' | 'invalid_update' | 'invalid_route' | 'step_limit', message: string) {
    super(message, { code, fault: 'caller' });
  }
}

/** A run took all of its steps without reaching the end. */
export class StepLimitError extends GraphError {
  override readonly name: string = 'StepLimitError';
  readonly limit: number;
  /** The nodes that would have run next. */
  readonly next: string[];
  readonly state: unknown;

  constructor({ limit, next, state }: { limit: number; next: string[]; state: unknown }) {
    super(
      'step_limit',
      `The graph took ${limit} steps without ending, and ${quoted(next)} would run next. Give the loop a way to END, or raise recursionLimit.`,
    );
    this.limit = limit;
    this.next = next;
    this.state = state;
  }
}

export function quoted(names: Iterable<string>): string {
  return Array.from(names, (name) => `"${name}"`).join(', ');
}
