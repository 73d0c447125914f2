import { AbortedError, CuecardError, messageOf } from '../core/index.js';
import { callModel, type ModelReply, type ModelRequest, streamModel } from '../model/index.js';
import type { Call } from './call.js';
import { activeScope, iterateIn, markFailed, type SpanScope } from './open-telemetry.js';
import type { EndedRun, Ending } from './record.js';
import type { RunRecord } from './run-record.js';
import * as attributes from './span-attributes.js';
import { runTool } from './tool.js';

/** Given when spans may hold content. */
export interface TraceContent {
  /** Limits and redacts a record, as for the store. The run's span shows what is left. */
  capture(record: RunRecord): RunRecord;
  /**
   * Whether model and tool spans also show what was sent and received. A redaction that goes by path cannot follow a
   * variable into rendered text, so this is false wherever there is one.
   */
  verbatim: boolean;
}

/** The steps of a run that wait on others, each of which is a span when the run is traced. */
export interface Steps {
  callModel: typeof callModel;
  streamModel: typeof streamModel;
  runTool: typeof runTool;
}

export const UNTRACED: Steps = { callModel, streamModel, runTool };

export interface RunTrace {
  stepsFor(call: Call): Steps;
  end(call: Call, ending: Ending, ended: EndedRun): void;
}

/** Runs `execute` under an `invoke_agent` span, a child of the span that is active now, if an SDK is registered. */
export function traced<Event, Result>(
  content: TraceContent | undefined,
  execute: (trace?: RunTrace) => AsyncGenerator<Event, Result, void>,
): AsyncGenerator<Event, Result, void> {
  const parent = activeScope();
  if (!parent) return execute();
  return (async function* () {
    const scope = parent.open('invoke_agent', 'internal', { 'gen_ai.operation.name': 'invoke_agent' });
    return yield* iterateIn(scope, execute(traceRun(scope, content)));
  })();
}

function traceRun(scope: SpanScope, content: TraceContent | undefined): RunTrace {
  return {
    stepsFor: (call) => traceSteps(call, scope, content?.verbatim ?? false),
    end(call, { run, error, cost }, ended) {
      const { span } = scope;
      const name = call.agent?.name ?? call.prompt?.name;
      if (name) span.updateName(`invoke_agent ${name}`);
      span.setAttributes({
        'gen_ai.agent.id': call.agentId,
        'gen_ai.agent.name': call.agent?.name,
        'gen_ai.agent.description': call.agent?.description,
        ...attributes.callAttributes(call),
        ...attributes.usageAttributes(call.usage),
        'cuecard.run.id': call.id,
        'cuecard.run.outcome': run?.outcome ?? 'failed',
        'cuecard.run.reasks': call.retryCount,
        'cuecard.run.cost': cost ?? undefined,
        'cuecard.prompt.hash': call.prompt?.hash,
        'cuecard.prompt.reason': call.prompt?.reason,
        'cuecard.rollout.id': call.arm?.id,
      });
      const record = span.isRecording() ? content?.capture(ended.toRecord()) : undefined;
      if (record?.content) span.setAttributes(attributes.recordContent(record.content));
      if (!run) markFailed(span, typeOf(error), record?.error?.message);
      span.end();
    },
  };
}

function traceSteps(call: Call, parent: SpanScope, showsContent: boolean): Steps {
  const verbatim = showsContent && parent.span.isRecording();

  const openChat = (request: ModelRequest, stream: boolean): SpanScope => {
    const common = attributes.callAttributes(call);
    return parent.open(`chat ${common['gen_ai.request.model']}`, 'client', {
      'gen_ai.operation.name': 'chat',
      'gen_ai.request.stream': stream,
      ...common,
      ...attributes.settingAttributes(request),
      ...(verbatim && attributes.requestContent(request)),
    });
  };
  const closeChat = ({ span }: SpanScope, reply: ModelReply): void => {
    span.setAttributes({ ...attributes.replyAttributes(reply), ...(verbatim && attributes.replyContent(reply)) }).end();
  };
  // A provider's error can quote the input, so its text counts as content.
  const failChat = ({ span }: SpanScope, error: unknown): void => {
    markFailed(span, typeOf(error), verbatim ? messageOf(error) : undefined);
    span.end();
  };

  return {
    async callModel(model, request, policy) {
      const chat = openChat(request, false);
      try {
        const reply = await chat.enter(() => callModel(model, request, policy));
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
        for await (const event of iterateIn(chat, streamModel(model, request, policy))) {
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
      const { span, enter } = parent.open(`execute_tool ${name}`, 'internal', {
        'gen_ai.operation.name': 'execute_tool',
        'gen_ai.tool.name': name,
        'gen_ai.tool.type': 'function',
        'gen_ai.tool.description': tool?.description,
        'gen_ai.tool.call.id': toolCall.id,
        'gen_ai.tool.call.arguments': verbatim ? toolCall.arguments : undefined,
        'gen_ai.agent.name': call.agent?.name,
      });
      const use = await enter(() => runTool(toolbox, toolCall, scope));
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
