import { type ComponentType, lazy, type ReactNode, useState } from 'react';

/** The props of a route whose code is fetched when it is first shown, or earlier by calling `handle`. */
export function page<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, ComponentType>>,
  name: Name,
): { element: ReactNode; handle(): Promise<unknown> } {
  let loaded: ComponentType | undefined;
  const handle = async (): Promise<{ default: ComponentType }> => {
    loaded = (await load())[name];
    return { default: loaded };
  };
  const Lazy = lazy(handle);
  return { element: <Settled key={name} choose={() => loaded ?? Lazy} />, handle };
}

/** Chooses once: a change of component would lose the page's state. */
function Settled({ choose }: { choose(): ComponentType }): ReactNode {
  const [Page] = useState(choose);
  return <Page />;
}
