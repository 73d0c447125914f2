import type { Attributes, Context, ContextManager, Span, SpanKind, TracerProvider } from '@opentelemetry/api';

/**
 * Where every 1.x copy of `@opentelemetry/api` keeps what the application registered. A copy of our own would cost
 * its import time, and would silently drop every span whenever it was newer than the application's.
 */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');

interface Registry {
  trace?: TracerProvider;
  context?: ContextManager;
}

/** The values of the API's `SpanKind` and `SpanStatusCode`. */
const KINDS: Record<'internal' | 'client', SpanKind> = { internal: 0, client: 2 };
const ERROR = 2;

/** A place in a trace. */
export interface Scope {
  /** Starts a span under this one. */
  open(name: string, kind: keyof typeof KINDS, attributes: Attributes): SpanScope;
  /** Runs code so that the spans it starts land here. */
  enter<T>(work: () => T): T;
}

export interface SpanScope extends Scope {
  span: Span;
}

/** The caller's place in its trace, or undefined when no SDK is registered. */
export function activeScope(): Scope | undefined {
  const registry = (globalThis as { [REGISTRY]?: Registry })[REGISTRY];
  if (!registry?.trace) return undefined;
  const { context: manager, trace: provider } = registry;
  const tracer = provider.getTracer('cuecard');

  const scopeOf = (context: Context | undefined): Scope => {
    const enter = <T>(work: () => T): T => (manager && context ? manager.with(context, work) : work());
    return {
      enter,
      open: (name, kind, attributes) =>
        enter(() =>
          tracer.startActiveSpan(name, { kind: KINDS[kind], attributes }, (span) => ({
            ...scopeOf(manager?.active()),
            span,
          })),
        ),
    };
  };
  return scopeOf(manager?.active());
}

/** A generator resumes in its reader's context, so each of its steps has to enter the scope again. */
export function iterateIn<Item, Result>(
  scope: Scope,
  items: AsyncIterable<Item, Result>,
): AsyncIterable<Item, Result, void> {
  const iterator = items[Symbol.asyncIterator]();
  return {
    [Symbol.asyncIterator]: () => ({
      next: () => scope.enter(() => iterator.next()),
      return: async (value) =>
        (await scope.enter(() => iterator.return?.(value))) ?? { done: true, value: (await value) as Result },
    }),
  };
}

export function markFailed(span: Span, type: string, message?: string): void {
  span.setAttribute('error.type', type).setStatus({ code: ERROR, message });
}
