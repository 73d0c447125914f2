import { keepPreviousData } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useRead } from '../api/index.js';

/** Suggestions for the input whose `list` is this `id`. */
export function PromptNames({ id, search }: { id: string; search: string }): ReactNode {
  const { data } = useRead('GET /prompts', { search, limit: 20 }, { placeholderData: keepPreviousData });
  return (
    <datalist id={id}>
      {data?.items.map(({ name }) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}
