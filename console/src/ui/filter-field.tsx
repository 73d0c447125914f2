import { Search } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useId, useRef, useState } from 'react';
import { useHotkeys, useSettled } from '../browser/index.js';
import { PromptNames } from './prompt-names.js';

interface Props {
  label: string;
  value: string | undefined;
  onChange(value: string): void;
  /** The page's main search, which `/` jumps to. */
  main?: boolean;
  /** Suggests the names of prompts. */
  prompts?: boolean;
}

/** A text filter that reports its value once typing pauses. */
export function FilterField({ label, value = '', onChange, main, prompts }: Props): ReactNode {
  const names = useId();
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
        list={prompts ? names : undefined}
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      {prompts && <PromptNames id={names} search={settled} />}
    </div>
  );
}
