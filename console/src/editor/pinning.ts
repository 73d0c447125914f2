import { useEffect, useEffectEvent } from 'react';
import { type PromptEntry, request } from '../api/index.js';
import { useSettled } from '../browser/index.js';
import { inspect } from '../code/index.js';
import { type Draft, formOf, sharedTextOf, startingVersion } from '../draft/index.js';

/**
 * Gives the draft a copy of each partial that it newly includes, and drops those that it no longer does. A later
 * release of that text then cannot come between a test and the save.
 */
export async function pinPartial(entry: PromptEntry, { form, unsaved, pin }: Draft): Promise<void> {
  const { template } = form;
  const held = Object.keys(form.partials);
  if (!unsaved || held.length + inspect(template).partials.length === 0) return;
  // A tag that was cut and pasted again gets back the text that it had.
  const partials = { ...formOf(startingVersion(entry)).partials, ...form.partials };
  const prompt = { name: entry.name, template, partials, keepPartials: true };
  // The preview and the playground meet the same fault, and report it.
  const pinned = await request('POST /prompts/pin', { prompt }).catch(() => undefined);
  if (!pinned) return;
  const pins = sharedTextOf(pinned);
  if (pins.length !== held.length || pins.some(([tag]) => !held.includes(tag))) pin(Object.fromEntries(pins));
}

/** Pins whenever typing pauses. */
export function usePinning(entry: PromptEntry, draft: Draft): void {
  const settled = useSettled(draft.form, 250);
  const pin = useEffectEvent(() => pinPartial(entry, draft));
  useEffect(() => void (settled && pin()), [settled]);
}
