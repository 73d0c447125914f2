import { Search } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { useHotkeys, useSettled } from '../browser/index.js';

interface Props {
  label: string;
  value: string | undefined;
  onChange(value: string): void;
  /** The page's main search, which `/` jumps to. */
  main?: boolean;
}

/** A text filter that reports its value once typing pauses. */
export function FilterField({ label, value = '', onChange, main }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(value);
  const settled = useSettled(text, 150).trim();
  const report = useEffectEvent((typed: string) => typed !== value && onChange(typed));
  useEffect(() => void report(settled), [settled]);
  useEffect(() => {
    if (document.activeElement !== input.current) setText(value);
  }, [value]);
  useHotkeys({ '/': main ? () => input.current?.focus() : undefined });
  return (
    <div className={main ? 'filter main' : 'filter'}>
      {main && <Search />}
      <input
        ref={input}
        className="input"
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
    </div>
  );
}
