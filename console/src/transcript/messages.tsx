import { Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Message } from '../api/index.js';
import { Verbatim } from '../ui/index.js';
import type { Tone } from '../wording/index.js';

const TONES: Record<Message['role'], Tone> = { system: 'neutral', user: 'accent', assistant: 'good', tool: 'warn' };

/** Images and files are named and never loaded: their addresses come from outside. */
export function Messages({ messages }: { messages: readonly Message[] }): ReactNode {
  return (
    <ol className="card" aria-label="Messages">
      {messages.map((message, index) => (
        <li key={index} className="message">
          <span className="speaker" data-tone={TONES[message.role]}>
            {message.role}
          </span>
          {typeof message.content === 'string' ? (
            <Verbatim text={message.content} />
          ) : (
            message.content.map((part, at) =>
              part.type === 'text' ? (
                <Verbatim key={at} text={part.text} />
              ) : (
                <span key={at} className="chip">
                  <Paperclip />
                  {part.filename ?? part.url.slice(0, 60)}
                </span>
              ),
            )
          )}
          {message.role === 'assistant' && <ToolCalls calls={message.toolCalls} />}
        </li>
      ))}
    </ol>
  );
}

export function ToolCalls({
  calls = [],
}: {
  calls?: readonly { name: string; arguments: string; result?: string }[];
}): ReactNode {
  return calls.map(({ name, arguments: given, result }, index) => (
    <Verbatim key={index} code text={`${name}(${given})${result === undefined ? '' : `\n→ ${result}`}`} />
  ));
}
