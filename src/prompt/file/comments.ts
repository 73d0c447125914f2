// Carries a file's YAML comments over to the text that replaces it. A comment goes only when its key does.
import type { Document, Node } from 'yaml';
import { normalizeText, splitSections } from './source.js';
import { readYaml } from './yaml.js';

type Commented = Pick<Node, 'comment' | 'commentBefore'>;

/** `text`, with the comments that `old` has at the same keys. */
export async function keepYamlComments(old: string, text: string): Promise<string> {
  const { isMap, isNode, isSeq, parseAllDocuments, parseDocument } = await import('yaml');

  /** Each node with its place. An item of a list goes by its `name` or `id`, else by its position. */
  function* places(node: unknown, path: string): Generator<[string, Commented]> {
    if (!isNode(node)) return;
    yield [path, node];
    for (const { key, value } of isMap(node) ? node.items : []) {
      yield* places(key, `${path}\0${key}\0\0`);
      yield* places(value, `${path}\0${key}`);
    }
    for (const [index, item] of isSeq(node) ? node.items.entries() : []) {
      yield* places(item, `${path}\0${(isMap(item) && (item.get('name') ?? item.get('id'))) || index}`);
    }
  }
  const placesIn = (document: Document): [string, Commented][] => [['top', document], ...places(document.contents, '')];

  const commented = parseAllDocuments(normalizeText(old))
    .flatMap(placesIn)
    .filter(([, node]) => node.comment || node.commentBefore);
  if (commented.length === 0) return text;
  const document = parseDocument(text);
  const nodes = new Map(placesIn(document));
  for (const [path, { comment, commentBefore }] of commented) {
    Object.assign(nodes.get(path) ?? {}, { comment, commentBefore });
  }
  const merged = document.toString({ lineWidth: 0, doubleQuotedAsJSON: true });
  const [reread] = await readYaml(merged, '').catch(() => []);
  return JSON.stringify(reread?.value) === JSON.stringify(document.toJS()) ? merged : text;
}

/** The same for a prompt file: the comments in its front matter, and those above it. */
export async function keepPromptComments(old: string, text: string): Promise<string> {
  const before = normalizeText(old);
  const { frontMatter } = splitSections(before, '');
  if (frontMatter === undefined || !text.startsWith('---\n')) return text;
  const end = text.indexOf('\n---\n') + 1;
  const matter = await keepYamlComments(frontMatter, text.slice('---\n'.length, end));
  return `${before.slice(0, before.search(/^---/m))}---\n${matter}${text.slice(end)}`;
}
