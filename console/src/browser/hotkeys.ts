import { useEffectEvent, useLayoutEffect } from 'react';

export const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

const chords = new WeakMap<KeyboardEvent, string>();
// It never lapses, or a slow `g a` would approve a run.
let afterG = false;

/** Names a key press: `j`, `mod+s`, or `g r` for an `r` that follows a `g`. Plain keys are nothing while typing. */
function chordOf(event: KeyboardEvent): string {
  const key = event.key?.toLowerCase();
  if (event.altKey || event.isComposing) return '';
  if (event.metaKey || event.ctrlKey) return `mod+${key}`;
  if ((event.target as Element).closest('input, textarea, select, [contenteditable], [role=menu]')) return '';
  const prefixed = afterG;
  afterG = key === 'g';
  return prefixed ? `g ${key}` : key;
}

/** Shortcuts for as long as the component is shown. An open dialog has the keyboard to itself. */
export function useHotkeys(actions: Record<string, ((event: KeyboardEvent) => unknown) | undefined>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const chord = chords.get(event) ?? chordOf(event);
    chords.set(event, chord);
    const action = Object.hasOwn(actions, chord) ? actions[chord] : undefined;
    if (!action || document.querySelector('.dialog')) return;
    event.preventDefault();
    event.stopPropagation();
    action(event);
  });
  // The keys work from the moment that the component is on screen.
  useLayoutEffect(() => {
    // Capturing puts these before the code editor's own keys.
    addEventListener('keydown', onKey, true);
    return () => removeEventListener('keydown', onKey, true);
  }, []);
}
