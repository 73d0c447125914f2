import { keepPreviousData } from '@tanstack/react-query';
import { memo, type ReactNode, useMemo, useState } from 'react';
import { type PromptContent, useRead } from '../api/index.js';
import { useSettled } from '../browser/index.js';
import type { Draft } from '../draft/index.js';
import { Messages } from '../transcript/index.js';
import { TrialError, TrialFields, useTrial, variablesOf } from '../trial/index.js';
import { Loading, Notice, Section } from '../ui/index.js';

export function Preview({ name, draft }: { name: string; draft: Draft }): ReactNode {
  return <SettledPreview name={name} prompt={useSettled(draft.prompt, 250)} problem={useSettled(draft.problem, 250)} />;
}

/** The messages come from the server, by the path that a real call takes. */
const SettledPreview = memo(
  ({ name, prompt, problem }: { name: string } & Pick<Draft, 'prompt' | 'problem'>): ReactNode => {
    const state = useTrial(name);
    const call = useSettled(state.call, 250);
    const variables = useMemo(() => (prompt ? variablesOf(prompt as PromptContent) : []), [prompt]);
    const request = useMemo(() => {
      const standIns = Object.fromEntries(variables.map((variable) => [variable.name, variable.standIn]));
      return { ...call, draft: prompt, context: { ...standIns, ...call?.context } };
    }, [call, prompt, variables]);
    const { data, error } = useRead('POST /render', request, {
      enabled: Boolean(prompt?.template && call),
      placeholderData: keepPreviousData,
      gcTime: 0,
    });

    // A half-typed tag is an error for a moment, and should not blank the preview.
    const [shown, setShown] = useState(data);
    if (data && data !== shown) setShown(data);

    const body = (): ReactNode => {
      if (problem) return <Notice tone="bad">{problem}</Notice>;
      if (!call) return <Notice tone="warn">One of the sample values is not valid JSON.</Notice>;
      if (!prompt?.template) return <Notice>Write a template, and the messages appear here.</Notice>;
      return (
        <>
          {error && <TrialError error={error} state={state} prompt={prompt as PromptContent} />}
          {error && shown && <p className="hint">The last preview that worked:</p>}
          {shown ? <Messages messages={shown.messages} /> : !error && <Loading />}
        </>
      );
    };

    return (
      <Section title="What the model receives" hint="Variables with no sample value or default show as ‹name›.">
        <details>
          <summary>Sample values</summary>
          <TrialFields state={state} variables={variables} />
        </details>
        {body()}
      </Section>
    );
  },
);
