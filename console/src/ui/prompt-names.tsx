import { keepPreviousData } from '@tanstack/react-query';
import { type ComponentProps, type ReactNode, useId } from 'react';
import { useRead } from '../api/index.js';
import { useSettled } from '../browser/index.js';
import { TextField } from './fields.js';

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

/** A text field that suggests the names of prompts. What follows an `@` is a version, and is not searched for. */
export function PromptField(props: ComponentProps<typeof TextField> & { value: string }): ReactNode {
  const id = useId();
  const [search = ''] = useSettled(props.value.trim()).split('@');
  return (
    <>
      <TextField {...props} list={id} />
      <PromptNames id={id} search={search} />
    </>
  );
}
