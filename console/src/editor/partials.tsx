import { useQueries } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { liveVersion, pathTo, readOptions, useRead } from '../api/index.js';
import type { Draft } from '../draft/index.js';
import { Button, LinkButton, Notice, Section, SelectField } from '../ui/index.js';
import { includeTag, isPartial } from '../wording/index.js';

/** A draft keeps the partial that its version was saved with. This offers what has been released since. */
export function PartialUpdates({ draft: { form, edit } }: { draft: Draft }): ReactNode {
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
        This prompt includes v{pin.version} of the partial “{tag}”. The live one is v{version}.
      </Notice>
    );
  });
}

/** How to include a partial, or to make one. */
export function PartialHelp({ name, draft: { form, edit } }: { name: string; draft: Draft }): ReactNode {
  const found = useRead('GET /prompts', { search: '_', limit: 1000 }).data?.items ?? [];
  const texts = found.filter((text) => isPartial(text.name) && text.live !== null && text.name !== name);
  if (isPartial(name)) {
    return (
      <Section title="This is a partial">
        <p className="muted">
          Once it is released, a prompt includes it by writing <code>{includeTag(name)}</code>. After a later release,
          update those prompts under Included by.
        </p>
      </Section>
    );
  }
  return (
    <Section
      title="Partials"
      hint="Write a passage once, such as a house style, and include it in many prompts."
      actions={
        <>
          {texts.length > 0 && (
            <SelectField
              bare
              label="Include a partial"
              value=""
              options={[['', 'Include…'], ...texts.map((text) => [text.name, text.name] as const)]}
              onChange={(chosen) =>
                edit({ template: `${form.template.trimEnd()}\n\n${includeTag(chosen)}`.trimStart() })
              }
            />
          )}
          <LinkButton to={pathTo('/', { new: 'shared' })}>Make one</LinkButton>
        </>
      }
    />
  );
}
