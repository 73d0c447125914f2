import {
  type Context,
  context,
  isSpanContextValid,
  type Span,
  SpanKind,
  type SpanOptions,
  SpanStatusCode,
  trace,
} from '@opentelemetry/api';
import { type RunState, type RunSteps, type RunTrace, runTool, type Tracer } from '../agent/index.js';
import { AbortedError, CuecardError, messageOf } from '../core/index.js';
import { callModel, type ModelReply, type ModelRequest, streamModel } from '../model/index.js';
import type { RunRecord } from '../record/index.js';
import * as attributes from './attributes.js';

/** Set when spans may hold prompts and replies. */
interface TraceContent {
  /** Limits and redacts a record, as for the store. The run's span shows what is left. */
  capture(record: RunRecord): RunRecord;
  /**
   * Whether model and tool spans also show what was sent and received. A redaction that goes by path cannot follow a
   * variable into rendered text, so this is false wherever there is one.
   */
  verbatim: boolean;
}

/** A span, and the context in which it is the active one. */
interface OpenSpan {
  span: Span;
  context: Context;
}

/** Runs each call under an `invoke_agent` span, a child of the span that was active when the call was made. */
export function createTracer(content?: TraceContent): Tracer {
  return () => underSpan(context.active(), content);
}

function underSpan(parent: Context, content: TraceContent | undefined): ReturnType<Tracer> {
  return (execute) => {
    const root = startSpan(parent, 'invoke_agent', { attributes: { 'gen_ai.operation.name': 'invoke_agent' } });
    // With no SDK registered, a span has no valid id. Skip the work of building attributes.
    if (!isSpanContextValid(root.span.spanContext())) return execute();
    return iterateIn(root.context, execute(traceRun(root, content)));
  };
}

function startSpan(parent: Context, name: string, options: SpanOptions): OpenSpan {
  const span = trace.getTracer('cuecard').startSpan(name, options, parent);
  return { span, context: trace.setSpan(parent, span) };
}

function traceRun(root: OpenSpan, content: TraceContent | undefined): RunTrace {
  return {
    stepsFor: (state) => traceSteps(state, root, content?.verbatim ?? false),
    end(state, { run, error, cost }, ended) {
      const { span } = root;
      const name = state.agent?.name ?? state.prompt?.name;
      if (name) span.updateName(`invoke_agent ${name}`);
      span.setAttributes({
        'gen_ai.agent.id': state.agentId,
        'gen_ai.agent.name': state.agent?.name,
        'gen_ai.agent.description': state.agent?.description,
        ...attributes.commonAttributes(state),
        ...attributes.usageAttributes(state.usage),
        'cuecard.run.id': state.id,
        'cuecard.run.outcome': run?.outcome ?? 'failed',
        'cuecard.run.reasks': state.retryCount,
        'cuecard.run.cost': cost ?? undefined,
        'cuecard.prompt.hash': state.prompt?.hash,
        'cuecard.prompt.reason': state.prompt?.reason,
        'cuecard.rollout.id': state.arm?.id,
      });
      const record = span.isRecording() ? content?.capture(ended.toRecord()) : undefined;
      if (record?.content) span.setAttributes(attributes.recordContent(record.content));
      if (!run) markFailed(span, typeOf(error), record?.error?.message);
      span.end();
    },
  };
}

function traceSteps(state: RunState, parent: OpenSpan, showsContent: boolean): RunSteps {
  const verbatim = showsContent && parent.span.isRecording();

  const openChat = (request: ModelRequest, stream: boolean): OpenSpan => {
    const common = attributes.commonAttributes(state);
    return startSpan(parent.context, `chat ${common['gen_ai.request.model']}`, {
      kind: SpanKind.CLIENT,
      attributes: {
        'gen_ai.operation.name': 'chat',
        'gen_ai.request.stream': stream,
        ...common,
        ...attributes.settingAttributes(request),
        ...(verbatim && attributes.requestContent(request)),
      },
    });
  };
  const closeChat = ({ span }: OpenSpan, reply: ModelReply): void => {
    span.setAttributes({ ...attributes.replyAttributes(reply), ...(verbatim && attributes.replyContent(reply)) }).end();
  };
  // A provider's error can quote the input, so its text counts as content.
  const failChat = ({ span }: OpenSpan, error: unknown): void => {
    markFailed(span, typeOf(error), verbatim ? messageOf(error) : undefined);
    span.end();
  };

  return {
    async callModel(model, request, policy) {
      const chat = openChat(request, false);
      try {
        const reply = await context.with(chat.context, () => callModel(model, request, policy));
        closeChat(chat, reply);
        return reply;
      } catch (error) {
        failChat(chat, error);
        throw error;
      }
    },

    async *streamModel(model, request, policy) {
      const chat = openChat(request, true);
      let reply: ModelReply | undefined;
      let failure: unknown;
      try {
        for await (const event of iterateIn(chat.context, streamModel(model, request, policy))) {
          if (event.type === 'finish') reply = event.reply;
          yield event;
        }
      } catch (error) {
        failure = error;
        throw error;
      } finally {
        if (reply) closeChat(chat, reply);
        else failChat(chat, failure ?? new AbortedError());
      }
    },

    async runTool(toolbox, toolCall, scope) {
      const tool = toolbox?.definitions.find(({ name }) => name === toolCall.name);
      // A name that the model made up is its own text, and may be anything.
      const name = tool?.name ?? 'unknown';
      const { span, context: active } = startSpan(parent.context, `execute_tool ${name}`, {
        attributes: {
          'gen_ai.operation.name': 'execute_tool',
          'gen_ai.tool.name': name,
          'gen_ai.tool.type': 'function',
          'gen_ai.tool.description': tool?.description,
          'gen_ai.tool.call.id': toolCall.id,
          'gen_ai.tool.call.arguments': verbatim ? toolCall.arguments : undefined,
          'gen_ai.agent.name': state.agent?.name,
        },
      });
      const use = await context.with(active, () => runTool(toolbox, toolCall, scope));
      if (use.isError) markFailed(span, 'tool_failed', verbatim ? use.result : undefined);
      else if (verbatim) span.setAttribute('gen_ai.tool.call.result', use.result);
      span.end();
      return use;
    },
  };
}

function typeOf(error: unknown): string {
  return error instanceof CuecardError ? error.code : '_OTHER';
}

function markFailed(span: Span, type: string, message?: string): void {
  span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR, message });
}

/** A generator resumes in its reader's context, so each step has to set the active context again. */
function iterateIn<Item, Result>(
  active: Context,
  items: AsyncIterable<Item, Result>,
): AsyncIterableIterator<Item, Result, void> {
  const iterator = items[Symbol.asyncIterator]();
  return {
    next: () => context.with(active, () => iterator.next()),
    return: async (value) =>
      (await context.with(active, () => iterator.return?.(value))) ?? { done: true, value: (await value) as Result },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
