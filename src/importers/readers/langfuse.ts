import { InputError, LimitError } from '../../core/index.js';
import { groupBy, isRecord } from '../../data/index.js';
import { type PinnedPartial, versionNumber } from '../../prompt/index.js';
import { printTemplate, TEMPLATE_LIMITS, type TemplateNode } from '../../template/index.js';
import { readModelConfig } from '../model-config.js';
import type { ConvertedPrompt, ImportCollector, SourceDocument } from '../source.js';
import { fromContent, fromMustache, mapLeaves, message, placeholder, text } from '../templates.js';
import { isDottedVersion, isEmpty, requireList, requireRecord, requireText, textOrNone, validName } from '../values.js';

type Prompt = Record<string, unknown>;

const TAG = /@@@langfusePrompt:name=([^|]{1,255})\|(version|label)=([^@|]{1,64})@@@/g;
/** Langfuse's own limit, the root included. */
const MAX_LEVELS = 5;
/** Langfuse's own fields. A list that someone wrote by hand has a `name` and a `prompt` too, and other keys beside them. */
const OWN_FIELD =
  /^(id|name|prompt|type|config|labels|tags|description|project_?id|(created|updated)_?(at|by)|commit_?message|is_?(active|fallback)|resolution_?graph)$/i;

export function isLangfuse({ name, prompt }: Prompt): boolean {
  return typeof name === 'string' && (typeof prompt === 'string' || Array.isArray(prompt));
}

/** Takes every file's prompts at once, since one may include another. */
export async function readLangfuse(documents: readonly SourceDocument[], collector: ImportCollector): Promise<void> {
  const library = groupBy(
    documents.map(({ value }) => value),
    ({ name }) => String(name),
  );
  for (const { source, value } of documents) {
    const version = typeof value.version === 'number' ? value.version : undefined;
    const origin = { path: source.path, name: String(value.name), version };
    await collector.add({ ...origin, format: 'langfuse' }, () => convert(value, library));
  }
}

function convert(prompt: Prompt, library: ReadonlyMap<string, Prompt[]>): ConvertedPrompt {
  const notes: string[] = [];
  const { parse, partials } = compositionResolver(library, notes);
  const tree =
    typeof prompt.prompt === 'string'
      ? parse(prompt.prompt)
      : requireList(prompt.prompt, 'prompt').flatMap((item) => {
          const { type, name, role, content } = requireRecord(item, 'prompt');
          return type === 'placeholder'
            ? placeholder(requireText(name, 'name'))
            : message(role, fromContent(content, parse));
        });
  const isNumbered = prompt.version != null && !isDottedVersion(prompt.version);
  const others = Object.entries(prompt).filter(([key]) => (key === 'version' ? !isNumbered : !OWN_FIELD.test(key)));
  const config = prompt.config ?? {};
  const fields = readModelConfig(isRecord(config) ? { ...Object.fromEntries(others), ...config } : config, notes);
  const labels = prompt.labels == null ? undefined : requireList(prompt.labels, 'labels');
  return {
    prompt: {
      ...fields,
      name: requireText(prompt.name, 'name'),
      description: textOrNone(prompt.description),
      template: printTemplate(tree),
      metadata: { ...fields.metadata, ...(!isEmpty(prompt.tags) && { tags: prompt.tags }) },
      ...(partials.size > 0 && { partials: Object.fromEntries(partials), keepPartials: true }),
    },
    version: isNumbered ? versionNumber(prompt.version) : undefined,
    labels: labels?.map((label) => requireText(label, 'labels')),
    createdAt: textOrNone(prompt.createdAt),
    createdBy: textOrNone(prompt.createdBy),
    note: textOrNone(prompt.commitMessage),
    notes,
  };
}

/** Turns one prompt's composition tags into partials, pinned to the versions that the tags select. */
function compositionResolver(
  library: ReadonlyMap<string, Prompt[]>,
  notes: string[],
): { parse(source: string): TemplateNode[]; partials: Map<string, PinnedPartial> } {
  const partials = new Map<string, PinnedPartial>();
  const resolved = new Map<string, string>();

  function select(name = '', by = '', wanted = ''): { version: number; source: string } {
    const versions = library.get(name) ?? [];
    const target =
      by === 'version'
        ? versions.find(({ version }) => String(version) === wanted)
        : versions.find(({ labels }) => Array.isArray(labels) && labels.includes(wanted));
    if (typeof target?.prompt === 'string') return { version: versionNumber(target.version), source: target.prompt };
    const why = target ? 'is not a text prompt' : 'is not among the files. Export all versions, not only the latest';
    throw new InputError(`It includes "${name}" at ${by} ${wanted}, which ${why}.`);
  }

  /** The text as Langfuse's server would send it. */
  function resolve(source: string, level = 1): string {
    let length = source.length;
    return source.replace(TAG, (tag, name, by, wanted) => {
      if (level === MAX_LEVELS) throw new InputError(`It includes itself, or nests over ${MAX_LEVELS} prompts deep.`);
      const included = resolved.get(tag) ?? resolve(select(name, by, wanted).source, level + 1);
      resolved.set(tag, included);
      length += included.length;
      if (length > TEMPLATE_LIMITS.source) throw new LimitError('With what it includes, the prompt is too long.');
      return included;
    });
  }

  function parse(source: string): TemplateNode[] {
    const whole = fromMustache(resolve(source), notes);
    if (source.search(TAG) === -1) return whole;
    const tree = fromMustache(source, []);
    // Langfuse pastes text, so a tag can straddle the seam. Partials stand in only where they come to the same.
    const pasted = replaceTags(tree, ([tag]) => fromMustache(resolve(tag), []));
    if (printTemplate(pasted) === printTemplate(whole)) return replaceTags(tree, include);
    notes.push('The prompts that it includes are copied into its text, since as partials they would render otherwise.');
    return whole;
  }

  function include([tag, name = '', by, wanted]: RegExpMatchArray): TemplateNode[] {
    const { version, source } = select(name, by, wanted);
    const key = validName(name);
    const pin = partials.get(key) ?? { name: key, version, template: '' };
    // A template can pin one version of a name.
    if (pin.version !== version) return fromMustache(resolve(tag), []);
    if (!partials.has(key)) {
      partials.set(key, pin);
      pin.template = printTemplate(parse(source));
      if (wanted !== 'production') {
        notes.push(`Includes ${key}@${version} (${by} ${wanted}). A version saved later will pin the live one.`);
      }
    }
    return [{ type: 'partial', name: key, hash: [], indent: '' }];
  }

  return { parse, partials };
}

function replaceTags(tree: TemplateNode[], replace: (tag: RegExpMatchArray) => TemplateNode[]): TemplateNode[] {
  return mapLeaves(tree, (node) => {
    if (node.type !== 'text') return [node];
    let cursor = 0;
    const nodes = [...node.text.matchAll(TAG)].flatMap((tag) => {
      const before = node.text.slice(cursor, tag.index);
      cursor = tag.index + tag[0].length;
      return [...text(before), ...replace(tag)];
    });
    return [...nodes, ...text(node.text.slice(cursor))];
  });
}
