import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { searchKeymap } from '@codemirror/search';
import { Annotation, type ChangeSpec, type Extension, Transaction } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder as showPlaceholder } from '@codemirror/view';
import { diffArrays } from 'diff';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';

export interface EditorProps {
  label: string;
  value: string;
  placeholder?: string;
  onChange(value: string): void;
}

const fromOutside = Annotation.define<boolean>();
const nonce = document.querySelector<HTMLElement>('meta[property=csp-nonce]')?.nonce ?? '';

/** `language` is read once, when the editor is made. */
export function CodeEditor({
  label,
  value,
  placeholder = '',
  onChange,
  language,
}: EditorProps & { language: Extension }): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const shown = useRef(value);

  const report = useEffectEvent((text: string) => {
    // The editor holds every line break as \n. Text that came with \r\n goes back with it.
    shown.current = value.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
    onChange(shown.current);
  });
  const create = useEffectEvent(
    () =>
      new EditorView({
        parent: parent.current as HTMLElement,
        doc: value,
        extensions: [
          language,
          history(),
          lineNumbers(),
          showPlaceholder(placeholder),
          keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
          EditorView.lineWrapping,
          EditorView.cspNonce.of(nonce),
          EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
          EditorView.updateListener.of(({ docChanged, transactions, state }) => {
            if (docChanged && !transactions.some((it) => it.annotation(fromOutside))) report(state.doc.toString());
          }),
        ],
      }),
  );

  useEffect(() => {
    const editor = create();
    view.current = editor;
    return () => editor.destroy();
  }, []);

  useEffect(() => {
    if (!view.current || value === shown.current) return;
    shown.current = value;
    view.current.dispatch({
      changes: changedLines(view.current.state.doc.toString(), value.replace(/\r\n?/g, '\n')),
      // Undo is for what was typed here. It must not take back a colleague's change.
      annotations: [fromOutside.of(true), Transaction.addToHistory.of(false)],
    });
  }, [value]);

  return <div className="code" ref={parent} />;
}

/**
 * Touches only the lines that differ, so that the undo history of the others holds. Lines are matched from the end, each
 * with the break before it, because a merge puts a colleague's lines ahead of one's own.
 */
function changedLines(before: string, after: string): ChangeSpec {
  const linesOf = (text: string): string[] => text.split(/(?=\n)/).reverse();
  const parts = diffArrays(linesOf(before), linesOf(after), { maxEditLength: 1000 });
  if (!parts) return { from: 0, to: before.length, insert: after };
  let at = 0;
  return parts.reverse().flatMap(({ value, added, removed }): ChangeSpec[] => {
    const [from, text] = [at, value.toReversed().join('')];
    if (added) return [{ from, insert: text }];
    at += text.length;
    return removed ? [{ from, to: at }] : [];
  });
}
