interface TrieNode {
  next: Map<string, TrieNode>;
  /** The node for the longest proper suffix of this node's phrase. The root has none. */
  fallback?: TrieNode;
  seen: boolean;
}

/** Which phrases occur whole in one of the texts, in time linear in all their tokens (Aho–Corasick). */
export function findPhrases(phrases: readonly string[][], texts: readonly string[][]): boolean[] {
  const root: TrieNode = { next: new Map(), seen: true };
  const ends = phrases.map((phrase) => phrase.reduce(childOf, root));

  const advance = (from: TrieNode | undefined, token: string): TrieNode => {
    for (let node = from; node; node = node.fallback) {
      const child = node.next.get(token);
      if (child) return child;
    }
    return root;
  };

  const queue = [root];
  for (const parent of queue) {
    for (const [token, child] of parent.next) {
      child.fallback = advance(parent.fallback, token);
      queue.push(child);
    }
  }

  for (const text of texts) {
    let position = root;
    for (const token of text) {
      position = advance(position, token);
      for (let node: TrieNode | undefined = position; node && !node.seen; node = node.fallback) node.seen = true;
    }
  }
  return ends.map((end) => end.seen);
}

function childOf(parent: TrieNode, token: string): TrieNode {
  const child = parent.next.get(token) ?? { next: new Map(), seen: false };
  parent.next.set(token, child);
  return child;
}
