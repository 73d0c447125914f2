import { json, jsonParseLinter } from '@codemirror/lang-json';
import { syntaxHighlighting } from '@codemirror/language';
import { linter } from '@codemirror/lint';
import { classHighlighter } from '@lezer/highlight';
import type { ReactNode } from 'react';
import { CodeEditor, type EditorProps } from './code-editor.js';

const checkJson = jsonParseLinter();
const LANGUAGE = [
  json(),
  syntaxHighlighting(classHighlighter),
  linter((view) => (view.state.doc.length > 0 ? checkJson(view) : [])),
];

export function JsonEditor(props: EditorProps): ReactNode {
  return (
    <div className="card">
      <CodeEditor {...props} language={LANGUAGE} />
    </div>
  );
}
