import type { ReactNode } from 'react';
import { MOD } from '../browser/index.js';
import { Dialog, Section } from '../ui/index.js';
import { PLACES } from './places.js';

const SHORTCUTS: Record<string, string[][]> = {
  Anywhere: [
    ['Jump to a prompt or a page', `${MOD} K`],
    ['Search the list', '/'],
    ['Next or previous row', 'J', 'K'],
    ['Show these shortcuts', '?'],
  ],
  'Editing a prompt': [
    ['Save the draft', `${MOD} S`],
    ['Run it in the playground', `${MOD} Enter`],
    ['Find and replace', `${MOD} F`],
  ],
  Reviewing: [
    ['Approve the answer', 'A'],
    ['Correct the answer', 'C'],
    ['Make it an example', 'E'],
    ['Add it to a dataset', 'D'],
  ],
  'Comparing two answers': [
    ['Pick the better one', 'A', 'B'],
    ['Neither is better', 'T'],
    ['Undo the last pick', 'U'],
  ],
  'Go to': PLACES.map(({ label, key }) => [label, `G ${key.toUpperCase()}`]),
};

export function ShortcutsDialog({ onClose }: { onClose(): void }): ReactNode {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div className="dialog-body stack" tabIndex={0}>
        {Object.entries(SHORTCUTS).map(([title, shortcuts]) => (
          <Section key={title} title={title}>
            <ul className="stack tight">
              {shortcuts.map(([action, ...keys]) => (
                <li key={action} className="row tight">
                  <span className="grow muted">{action}</span>
                  {keys.map((key) => (
                    <kbd key={key}>{key}</kbd>
                  ))}
                </li>
              ))}
            </ul>
          </Section>
        ))}
      </div>
    </Dialog>
  );
}
