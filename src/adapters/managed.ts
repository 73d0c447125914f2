import type { Run, RunOptions, UsedPrompt } from '../agent/index.js';
import { objectOf, stringOf } from '../data/index.js';

/** What an adapter takes of a run's options. The framework supplies the model, the conversation and the signal. */
export type AdapterOptions = Pick<
  RunOptions,
  | 'context'
  | 'tenant'
  | 'tags'
  | 'domain'
  | 'framework'
  | 'unit'
  | 'sessionId'
  | 'instructions'
  | 'maxReasks'
  | 'prose'
  | 'timeoutMs'
  | 'waitUntil'
>;

/** Put on a framework's reply, under `cuecard`. */
export type RunTag = {
  /** For `cuecard.feedback`. */
  runId: string;
  prompt: { [Key in keyof UsedPrompt]: UsedPrompt[Key] };
  /** The conversation's first run. It comes back with the reply, and keeps later steps on that run's version. */
  firstRunId: string;
};

export function tagOf({ id, prompt }: Pick<Run, 'id' | 'prompt'>, continues: string | undefined): RunTag {
  return { runId: id, prompt, firstRunId: continues ?? id };
}

/** The first run of a conversation, from the metadata of its earlier replies, which may have been through a browser. */
export function firstRunIn(metadata: readonly unknown[]): string | undefined {
  const ids = metadata.map((each) => stringOf(objectOf(objectOf(each).cuecard).firstRunId) ?? '');
  return ids.findLast((id) => /^[\da-f-]{36}$/.test(id));
}

/** The checked output as JSON text, where a schema applied. The model's own text may have needed repair. */
export function checkedText({ json, text }: Run<unknown>): string {
  return json === undefined || json === text ? text : JSON.stringify(json);
}
