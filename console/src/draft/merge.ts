import { diff3Merge } from 'node-diff3';
import { FIELD_NAMES, type PromptForm } from './form.js';

type Side = 'mine' | 'theirs';
export type Preference = Side | 'both';

export interface Merged {
  form: PromptForm;
  /** The fields in which both sides changed the same place, and `prefer` had to decide. */
  clashes: string[];
}

/** Joins two edits of `base`: text line by line, lists item by item, and the rest key by key. */
export function mergeForms(forms: Record<Side | 'base', PromptForm>, prefer: Preference): Merged {
  const clashes = new Set<string>();
  const fields = (Object.keys(FIELD_NAMES) as (keyof PromptForm)[]).map((key) => {
    const pieces = (side: Side | 'base'): string[] => split(forms[side][key]);
    const merged = diff3Merge(pieces('mine'), pieces('base'), pieces('theirs')).flatMap(({ ok = [], conflict }) => {
      if (!conflict) return ok;
      // Two examples or variables that were added at the same place do not compete.
      if (Array.isArray(forms.base[key]) && conflict.o.length === 0)
        return [...new Set([...conflict.b, ...conflict.a])];
      clashes.add(FIELD_NAMES[key]);
      if (prefer !== 'both') return prefer === 'mine' ? conflict.a : conflict.b;
      // A piece that one side merely left alone gives way to the other's edit of it.
      const kept = (side: string[], other: string[]): string[] =>
        side.filter((piece) => !conflict.o.includes(piece) || other.includes(piece));
      const theirs = kept(conflict.b, conflict.a);
      return [...theirs, ...kept(conflict.a, conflict.b).filter((piece) => !piece || !theirs.includes(piece))];
    });
    return [key, join(merged, forms.base[key])];
  });
  return { form: Object.fromEntries(fields), clashes: [...clashes] };
}

function split(field: string | object): string[] {
  if (typeof field === 'string') return field.split('\n');
  return (Array.isArray(field) ? field : Object.entries(field)).map((item) => JSON.stringify(item));
}

function join(pieces: string[], like: string | object): unknown {
  if (typeof like === 'string') return pieces.join('\n');
  const items = pieces.map((piece) => JSON.parse(piece));
  return Array.isArray(like) ? items : Object.fromEntries(items);
}
