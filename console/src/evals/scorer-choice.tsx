import type { ReactNode } from 'react';
import { type EvalRequest, useRead } from '../api/index.js';
import { useSetting } from '../browser/index.js';
import { Checkbox, PromptField, TextField } from '../ui/index.js';

type Scorers = NonNullable<EvalRequest['scorers']>;

interface ScorerChoice {
  fields: ReactNode;
  /** The part of a request that says how to score. Undefined while nothing is chosen. */
  scoring: (Scorers[string] & { scorers?: Scorers }) | undefined;
}

/** The ways to score a prompt's answers: by the expected answer, by its scorers, and by any other prompt. */
export function useScorerChoice(form: string, prompt: string | undefined): ScorerChoice {
  const stored = useRead('GET /scorers', { prompt }, { enabled: Boolean(prompt) }).data?.items;
  const scorers = prompt ? (stored ?? []) : [];
  const [matches, setMatches] = useSetting(form, 'matches', true);
  const [field, setField] = useSetting(form, 'field', '');
  const [ignoreCase, setIgnoreCase] = useSetting(form, 'ignoreCase', false);
  const [ticked, setTicked] = useSetting<string[]>(form, 'judges', []);
  const [other, setOther] = useSetting<string | undefined>(form, 'otherJudge', undefined);

  const chosen: [string, Scorers[string]][] = scorers
    .filter(({ name }) => ticked.includes(name))
    .map(({ name, judge, model }) => [name, judge ? { judge, judgeModel: model ?? undefined } : { scorer: name }]);
  if (matches) chosen.unshift(['expected', { field: field.trim() || undefined, ignoreCase: ignoreCase || undefined }]);
  if (other?.trim()) chosen.push([other.trim(), { judge: other.trim() }]);

  const fields = (
    <fieldset className="choices listed scorers">
      <legend>Score each answer by</legend>
      <Checkbox checked={matches} onChange={setMatches}>
        Whether it is the expected answer
      </Checkbox>
      {matches && (
        <div className="stack tight nested">
          <TextField label="Field to score" placeholder="All but the commentary" value={field} onChange={setField} />
          <Checkbox checked={ignoreCase} onChange={setIgnoreCase}>
            Ignore capital letters
          </Checkbox>
        </div>
      )}
      {scorers.map(({ name, judge }) => (
        <Checkbox
          key={name}
          checked={ticked.includes(name)}
          onChange={(on) => setTicked(on ? [...ticked, name] : ticked.filter((it) => it !== name))}
        >
          The {judge ? 'judge' : 'function'} “{name}”
        </Checkbox>
      ))}
      <Checkbox checked={other !== undefined} onChange={(on) => setOther(on ? '' : undefined)}>
        A saved prompt, as a judge
      </Checkbox>
      {other !== undefined && (
        <div className="nested">
          <PromptField
            label="Judge prompt"
            required
            hint="Its live version. Add @2 to its name for version 2."
            value={other}
            onChange={setOther}
          />
        </div>
      )}
    </fieldset>
  );
  return { fields, scoring: chosen.length > 1 ? { scorers: byName(chosen) } : chosen[0]?.[1] };
}

/** In an eval, a scorer's name is one plain word, and no two are the same. */
function byName(chosen: [string, Scorers[string]][]): Scorers {
  const named: Scorers = {};
  for (const [index, [name, scorer]] of chosen.entries()) {
    const word =
      name
        .replace(/[^\w-]+/g, '-')
        .replace(/^[^a-z]+/i, '')
        .slice(0, 60) || 'judge';
    named[Object.hasOwn(named, word) ? `${word}-${index + 1}` : word] = scorer;
  }
  return named;
}
