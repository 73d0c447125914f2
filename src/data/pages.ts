const PAGE_SIZE = 1000;

type Lister<Item> = (page: { limit: number; cursor?: string }) => Promise<{ items: Item[]; next: string | null }>;

/** A list's pages in turn, up to `limit` items in all. */
export async function* pagesOf<Item>(list: Lister<Item>, limit = Number.POSITIVE_INFINITY): AsyncGenerator<Item[]> {
  let cursor: string | undefined;
  for (let left = limit; left > 0; ) {
    const { items, next } = await list({ limit: Math.min(left, PAGE_SIZE), cursor });
    yield items;
    if (next === null) return;
    cursor = next;
    left -= items.length;
  }
}

/** All of a list's items, or the first `limit`. */
export async function collect<Item>(list: Lister<Item>, limit?: number): Promise<Item[]> {
  const all: Item[] = [];
  for await (const items of pagesOf(list, limit)) all.push(...items);
  return all;
}
