import { ArrowUp, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from '../ui/index.js';

interface Props<Item> {
  items: readonly Item[];
  /** A removal comes with an announcement, which should offer to undo it. */
  onChange(items: Item[], announcement?: string): void;
  /** As in "example 2". */
  nameOf(item: Item, index: number): string;
  empty: ReactNode;
  children(item: Item, change: (change: Partial<Item>, announcement?: string) => void): ReactNode;
}

/** A list of forms, each of which can be moved up or removed. */
export function Entries<Item>({ items, onChange, nameOf, empty, children }: Props<Item>): ReactNode {
  return (
    <div className="card">
      {items.length === 0 && empty}
      {items.map((item, index) => (
        <fieldset key={index} className="entry" aria-label={nameOf(item, index)}>
          <div className="stack">
            {children(item, (change, announcement) =>
              onChange(items.with(index, { ...item, ...change }), announcement),
            )}
          </div>
          <div className="stack tight">
            <IconButton
              label={`Remove ${nameOf(item, index)}`}
              icon={Trash2}
              // The second click of a double click lands on the next entry's bin.
              onClick={({ detail }) =>
                detail < 2 && onChange(items.toSpliced(index, 1), `Removed ${nameOf(item, index)}`)
              }
            />
            {index > 0 && (
              <IconButton
                label={`Move ${nameOf(item, index)} up`}
                icon={ArrowUp}
                onClick={() => onChange(items.toSpliced(index, 1).toSpliced(index - 1, 0, item))}
              />
            )}
          </div>
        </fieldset>
      ))}
    </div>
  );
}
