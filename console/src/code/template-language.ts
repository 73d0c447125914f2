import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  snippetCompletion,
} from '@codemirror/autocomplete';
import { type Diagnostic, linter } from '@codemirror/lint';
import type { Extension } from '@codemirror/state';
import { Decoration, type EditorView, MatchDecorator, ViewPlugin, type ViewUpdate } from '@codemirror/view';
import { inspect } from './template-facts.js';

/** Only colours the lines in view. What is valid is the parser's to say. */
const tags = new MatchDecorator({
  regexp: /\{\{~?\s*((?:(?!\{\{).)*?)\}\}\}?/g,
  decoration: ([, body = '']) => Decoration.mark({ class: `tag-${kindOf(body)}` }),
});

function kindOf(body: string): string {
  if (body.startsWith('!')) return 'comment';
  if (body.startsWith('>')) return 'partial';
  if (/^([#^/]|else\b)/.test(body)) return 'block';
  return /^(role\s|history\b)/.test(body) ? 'role' : 'variable';
}

const highlighting = ViewPlugin.define(
  (view) => ({
    marks: tags.createDeco(view),
    update(update: ViewUpdate) {
      this.marks = tags.updateDeco(update, this.marks);
    },
  }),
  { decorations: ({ marks }) => marks },
);

function diagnose({ state: { doc } }: EditorView): Diagnostic[] {
  const { problem } = inspect(doc.toString());
  if (!problem) return [];
  const line = doc.line(Math.min(problem.line ?? 1, doc.lines));
  const from = Math.min(line.from + (problem.column ?? 1) - 1, line.to);
  const close = doc.sliceString(from, line.to).indexOf('}}');
  return [{ from, to: close < 0 ? line.to : from + close + 2, severity: 'error', message: problem.message }];
}

/** Each with its snippet, in which `#{…}` is a place to type. */
const TAGS = [
  ['#if', 'only when a variable is set', '#if #{name}}}#{}{{/if}}'],
  ['#unless', 'only when it is not', '#unless #{name}}}#{}{{/unless}}'],
  ['#each', 'repeat for each item of a list', '#each #{list}}}#{}{{/each}}'],
  ['role "user"', 'start the user’s message', 'role "user"}}'],
  ['role "system"', 'start the system message', 'role "system"}}'],
  ['role "assistant"', 'start the model’s message', 'role "assistant"}}'],
  ['history', 'earlier turns go here', 'history}}'],
] as const;

function complete(context: CompletionContext, variables: readonly string[]): CompletionResult | null {
  const opening = context.matchBefore(/\{\{\s*(#(if|unless|each|with)\s+)?[#\p{L}\p{N}_.-]*/u);
  if (!opening) return null;
  const typed = /[^\s{]*$/.exec(opening.text)?.[0] ?? '';
  const closed = context.state.sliceDoc(context.pos, context.pos + 2) === '}}';
  const options = variables.map((label): Completion => {
    const name = /^[\p{L}\p{N}_-]+$/u.test(label) ? label : `[${label}]`;
    return { label, detail: 'variable', boost: 1, apply: closed ? name : `${name}}}` };
  });
  if (!closed && !/#\w+\s/.test(opening.text)) {
    options.push(...TAGS.map(([label, detail, snippet]) => snippetCompletion(snippet, { label, detail })));
  }
  return { from: context.pos - typed.length, options };
}

export function templateLanguage(variables: () => readonly string[]): Extension {
  return [
    highlighting,
    linter(diagnose, { delay: 400 }),
    autocompletion({ override: [(context) => complete(context, variables())], icons: false }),
  ];
}
