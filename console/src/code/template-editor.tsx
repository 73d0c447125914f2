import { CircleAlert, CircleCheck } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { useSettled } from '../browser/index.js';
import type { Draft } from '../draft/index.js';
import { count } from '../wording/index.js';
import { CodeEditor } from './code-editor.js';
import { inspect } from './template-facts.js';
import { templateLanguage } from './template-language.js';

export function TemplateEditor({ draft: { form, edit } }: { draft: Draft }): ReactNode {
  const settled = useSettled(form.template, 400);
  const { problem, variables } = useMemo(() => inspect(settled), [settled]);

  // A half-typed tag does not parse, so completion offers the names of the last text that did.
  const used = useRef<string[]>([]);
  const declared = useRef<string[]>([]);
  useEffect(() => {
    if (!problem) used.current = variables.map(({ name }) => name);
    declared.current = form.variables.map(({ name }) => name);
  }, [problem, variables, form.variables]);
  const [language] = useState(() => templateLanguage(() => [...new Set([...declared.current, ...used.current])]));

  return (
    <>
      <CodeEditor
        label="Template"
        placeholder="Tell the model who it is and what a good answer looks like…"
        language={language}
        value={form.template}
        onChange={(template) => edit({ template })}
      />
      <p className="editor-status" data-tone={problem ? 'bad' : 'neutral'}>
        {problem ? <CircleAlert /> : <CircleCheck />}
        <span className="grow" role="status">
          {problem?.message ?? 'No syntax errors. Type {{ to insert a variable.'}
        </span>
        {!problem && count(form.template.length, 'character')}
      </p>
    </>
  );
}
