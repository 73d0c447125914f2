import type { AssistantTurn, Message } from '../core/index.js';
import { describeIssues, type Issue } from '../gate/index.js';
import type { ModelReply } from '../model/index.js';
import type { Frame } from './frame.js';
import type { ToolUse } from './run-record.js';

/** The tool calls of a reply that was cut off may be incomplete, so they are dropped with it. */
export function assistantTurn({ text, toolCalls, finish, providerState }: ModelReply): AssistantTurn {
  const turn: AssistantTurn = { role: 'assistant', content: text };
  if (finish === 'length' || finish === 'broken') return turn;
  if (toolCalls.length > 0) turn.toolCalls = toolCalls;
  if (providerState !== undefined) turn.providerState = providerState;
  return turn;
}

export function toolTurn({ id, name, result = '', isError }: ToolUse): Message {
  return { role: 'tool', toolCallId: id, toolName: name, content: result, ...(isError && { isError }) };
}

export function reaskTurn({ gate }: Frame, issues: Issue[]): Message {
  const how = gate ? 'Answer again, in full, with only the corrected JSON.' : 'Answer again, in full.';
  return { role: 'user', content: `That reply could not be used:\n${describeIssues(issues)}\n${how}` };
}
