import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { searchKeymap } from '@codemirror/search';
import { Annotation, type Extension } from '@codemirror/state';
import { EditorView, keymap, lineNumbers, placeholder as showPlaceholder } from '@codemirror/view';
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
      changes: { from: 0, to: view.current.state.doc.length, insert: value },
      annotations: fromOutside.of(true),
    });
  }, [value]);

  return <div className="code" ref={parent} />;
}
