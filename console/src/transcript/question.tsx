import type { ReactNode } from 'react';
import type { Message } from '../api/index.js';
import { Answer } from './answer.js';
import { Messages } from './messages.js';

interface Props {
  /** Text, an object or a list of messages. */
  input: unknown;
  history?: readonly Message[];
  variables?: object;
}

/** All that one call was asked. */
export function Question({ input, history = [], variables }: Props): ReactNode {
  const isConversation = Array.isArray(input) && input.length > 0 && input.every((item) => item?.role);
  const messages = isConversation ? [...history, ...input] : history;
  const values = { ...(!isConversation && input != null && { Input: input }), ...variables };
  return (
    <div className="stack tight">
      {messages.length > 0 && <Messages messages={messages} />}
      {Object.keys(values).length > 0 && <Answer value={values} />}
    </div>
  );
}
