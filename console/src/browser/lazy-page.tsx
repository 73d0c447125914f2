import { type ComponentType, lazy, type ReactNode } from 'react';

/** A page whose code is fetched when it is first shown. */
export function page<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, ComponentType>>,
  name: Name,
): ReactNode {
  const Page = lazy<ComponentType>(async () => ({ default: (await load())[name] }));
  return <Page />;
}
