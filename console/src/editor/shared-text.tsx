import { useQueries } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { liveVersion, readOptions } from '../api/index.js';
import type { Draft } from '../draft/index.js';
import { Button, Notice } from '../ui/index.js';

/** A draft keeps the shared text that its version was saved with. This offers what has been released since. */
export function SharedTextUpdates({ draft: { form, edit } }: { draft: Draft }): ReactNode {
  const pins = Object.entries(form.partials);
  const sources = useQueries({ queries: pins.map(([, { name }]) => readOptions('GET /prompts/get', { name })) });
  return pins.map(([tag, pin], index) => {
    const source = sources[index]?.data;
    const live = source && liveVersion(source);
    if (!live || live.template === pin.template) return null;
    const { name, version, template } = live;
    const update = (): void => edit({ partials: { ...form.partials, [tag]: { name, version, template } } });
    return (
      <Notice key={tag} action={<Button onClick={update}>Use v{version}</Button>}>
        This prompt includes v{pin.version} of the shared text “{tag}”. The live one is v{version}.
      </Notice>
    );
  });
}
