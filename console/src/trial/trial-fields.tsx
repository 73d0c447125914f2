import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { hasCode, type PromptContent, useRead } from '../api/index.js';
import { ValueField, type ValueText } from '../draft/index.js';
import { useScope } from '../scope/index.js';
import { Button, Notice, SelectField, toast } from '../ui/index.js';
import { excerpt } from '../wording/index.js';
import { MissingPartial } from './missing-partial.js';
import { BLANK, type TrialState } from './trial.js';
import { schemaOfVariable, type Variable, variablesOf, withStandIns } from './variables.js';

interface Props {
  state: TrialState;
  variables: readonly Variable[];
  /** More fields, beside the agent's. */
  children?: ReactNode;
}

export function TrialFields({ state: { trial, change }, variables, children }: Props): ReactNode {
  const agents = useRead('GET /agents', { label: useScope().environment, limit: 1000 }).data?.items ?? [];
  const values = new Map(Object.entries(trial.values));
  const known = new Map(variables.map((variable) => [variable.name, variable]));
  const setValue = (name: string, value: ValueText, blank: ValueText): void => {
    if ((value.text && value.text !== '{}') || value.json !== blank.json || !known.has(name)) values.set(name, value);
    else values.delete(name);
    change({ values: Object.fromEntries(values) });
  };
  const clear = (): void => {
    change({ replay: undefined, input: BLANK, values: {}, model: '' });
    toast('Sample values cleared', () => change(trial));
  };

  return (
    <div className="stack">
      {trial.replay && (
        <Notice
          action={
            <Button variant="quiet" onClick={clear}>
              Clear
            </Button>
          }
        >
          Filled in from{' '}
          <Link className="link" to={`/runs/${trial.replay.run}`}>
            a recorded run
          </Link>
          , with whatever its agent added.
        </Notice>
      )}
      <ValueField
        label="Input"
        placeholder="What the model is asked to work on"
        value={trial.input}
        onChange={(input) => change({ input })}
      />
      <div className="columns">
        {[...new Set([...known.keys(), ...values.keys()])].map((name) => {
          const variable = known.get(name) ?? { name };
          const { declared } = variable;
          const schema = schemaOfVariable(variable);
          const blank = { text: '', json: schema !== undefined && declared?.type !== 'string' };
          return (
            <ValueField
              key={name}
              label={name}
              schema={schema}
              hint={declared?.description}
              placeholder={excerpt(declared?.default)}
              value={values.get(name) ?? blank}
              onChange={(value) => setValue(name, value, blank)}
            />
          );
        })}
      </div>
      <div className="columns triples">
        <SelectField
          label="Run as agent"
          value={trial.agent}
          options={[['', 'None'], ...agents.map(({ id, name }) => [id, name] as const)]}
          onChange={(agent) => change({ agent })}
        />
        {children}
      </div>
    </div>
  );
}

/** Why a trial could not be rendered or run. */
export function TrialError({
  error,
  state: { trial, change },
  prompt,
}: {
  error: Error;
  state: TrialState;
  prompt?: PromptContent;
}): ReactNode {
  if (hasCode(error, 'partial_not_found') && error.facts.partial) return <MissingPartial name={error.facts.partial} />;
  if (!hasCode(error, 'missing_variables')) return <Notice tone="bad">{error.message}</Notice>;
  const missing = error.facts.variables ?? [];
  const fill = (): void => change({ values: withStandIns(trial.values, missing, prompt ? variablesOf(prompt) : []) });
  return (
    <Notice tone="warn" action={<Button onClick={fill}>Fill in</Button>}>
      The prompt needs a value for {missing.map((name) => `“${name}”`).join(', ')}.
    </Notice>
  );
}
