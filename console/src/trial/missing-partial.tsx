import type { ReactNode } from 'react';
import { hasStatus, pathTo, promptPath, useRead } from '../api/index.js';
import { LinkButton, Notice } from '../ui/index.js';

/** A partial that cannot be included has either never been made, or not been released. */
export function MissingPartial({ name }: { name: string }): ReactNode {
  const { data, error } = useRead('GET /prompts/get', { name });
  if (hasStatus(error, 404)) {
    return (
      <Notice tone="bad" action={<LinkButton to={pathTo('/', { new: 'shared', named: name })}>Make it</LinkButton>}>
        There is no partial “{name}”. Check the spelling, or make it.
      </Notice>
    );
  }
  return (
    <Notice tone="bad" action={data && <LinkButton to={promptPath(name)}>Open it</LinkButton>}>
      The partial “{name}” is {data && 'saved, but '}not live. It can be included once it is released.
    </Notice>
  );
}
