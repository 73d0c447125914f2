import { useMemo } from 'react';
import type { RunRequest, StoredRun } from '../api/index.js';
import { createShelf, useShelved } from '../browser/index.js';
import { fromValueText, toValueText, type ValueText, valueProblem } from '../draft/index.js';
import { useScope } from '../scope/index.js';

/** What a prompt is tried on. The preview and the playground share it. */
export interface Trial {
  input: ValueText;
  values: Record<string, ValueText>;
  agent: string;
  model: string;
  /** What the agent of a recorded run added to its prompt. */
  replay?: { run: string } & Pick<RunRequest, 'history' | 'instructions' | 'output'>;
}

export const BLANK: ValueText = { text: '', json: false };
const NO_TRIAL: Trial = { input: BLANK, values: {}, agent: '', model: '' };

/** It may hold a real run's data, so it lasts only as long as the tab. */
const trials = createShelf<Trial>('sessionStorage', 'cuecard:trial:');

export interface TrialState {
  trial: Trial;
  /** Absent while some JSON in it is not valid. */
  call?: RunRequest;
  change(change: Partial<Trial>): void;
}

export function useTrial(name: string): TrialState {
  const trial = useShelved(trials, name) ?? NO_TRIAL;
  const { environment, tenant } = useScope();
  const call = useMemo(() => {
    const call = callOf(trial);
    return call && { ...call, environment, tenant };
  }, [trial, environment, tenant]);
  return { trial, call, change: (change) => trials.set(name, { ...trial, ...change }) };
}

function callOf({ input, values, agent, model, replay }: Trial): RunRequest | undefined {
  const given = Object.entries(values).filter(([, { text, json }]) => text || !json);
  if ((input.text && valueProblem(input)) || given.some(([, value]) => valueProblem(value))) return undefined;
  const { run: _, ...added } = replay ?? {};
  return {
    ...added,
    input: input.text ? fromValueText(input) : undefined,
    context: Object.fromEntries(given.map(([name, value]) => [name, fromValueText(value)])),
    agent: agent || undefined,
    model: model.trim() || undefined,
  };
}

/** Its agent may live only in an application's code, so the trial carries what that agent added instead. */
export function trialOf({ id, content, model }: StoredRun, ownModel: string | undefined): Trial {
  const input = content?.messages ?? content?.input;
  const { instructions, output } = content?.setup ?? {};
  return {
    input: input === undefined ? BLANK : toValueText(input),
    values: Object.fromEntries(
      Object.entries(content?.variables ?? {}).map(([name, value]) => [name, toValueText(value)]),
    ),
    agent: '',
    model: model === ownModel ? '' : (model ?? ''),
    replay: { run: id, history: content?.history, instructions, output },
  };
}
