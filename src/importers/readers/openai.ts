import { InputError } from '../../core/index.js';
import { groupBy, type JsonObject, objectOf } from '../../data/index.js';
import { versionNumber } from '../../prompt/index.js';
import { compileTemplate, printTemplate, type TemplateNode } from '../../template/index.js';
import { readModelConfig } from '../model-config.js';
import type { ConvertedPrompt, ImportCollector, SourceDocument } from '../source.js';
import { fromContent, fromPlainText, mapLeaves, message, pathTo, text } from '../templates.js';
import { requireList, requireRecord, requireText, textOrNone } from '../values.js';

/** What a response echoes of a prompt's configuration, and what it says when nothing was set. */
const ECHOED = Object.entries({
  model: null,
  tools: null,
  text: null,
  reasoning: null,
  max_output_tokens: null,
  tool_choice: 'auto',
  temperature: 1,
  top_p: 1,
});
/** How many of a version's responses are compared with each other. */
const COMPARED = 20;

export function isOpenAi(entry: JsonObject): boolean {
  const value = unwrap(entry);
  return 'openai_prompt_id' in value || value.object === 'response' || ('instructions' in value && isLogged(value));
}

/** A stream's event, a batch's line and most loggers hold the response under `response`. */
function unwrap(entry: JsonObject): JsonObject {
  const { response } = entry;
  return [response, objectOf(response).body].map(objectOf).find(({ object }) => object === 'response') ?? entry;
}

function isLogged({ prompt }: JsonObject): boolean {
  return typeof objectOf(prompt).id === 'string';
}

/** A prompt is named by its `pmpt_` id. The migration file has the real text, so it wins over logged responses. */
export async function readOpenAi(entries: readonly SourceDocument[], collector: ImportCollector): Promise<void> {
  const documents = entries.map((entry) => ({ ...entry, value: unwrap(entry.value) }));
  const written = new Set<string>();
  for (const { source, value } of documents.filter(({ value }) => 'openai_prompt_id' in value)) {
    const origin = { path: source.path, name: String(value.openai_prompt_id) };
    for (const item of (await collector.attempt(origin, () => versionsOf(value))) ?? []) {
      written.add(`${origin.name}@${item.version}`);
      await collector.add({ ...origin, version: item.version, format: 'openai' }, () => fromMigration(value, item));
    }
  }

  const logged = documents.filter(({ value }) => isLogged(value));
  const refOf = ({ value }: SourceDocument): string => `${promptOf(value).id}@${promptOf(value).version}`;
  for (const [ref, group] of groupBy(logged, refOf)) {
    if (written.has(ref)) continue;
    const origin = { path: group[0].source.path, name: String(promptOf(group[0].value).id) };
    await collector.add({ ...origin, format: 'openai' }, () => fromResponses(group.map(({ value }) => value)));
  }
  const [first] = documents;
  if (first && logged.length === 0 && documents.every(({ value }) => value.object === 'response')) {
    collector.skipped.push({ path: first.source.path, reason: 'None of these responses used a hosted prompt.' });
  }
}

function versionsOf(file: JsonObject): (JsonObject & { version: number })[] {
  const versions = requireList(file.versions, 'versions').map((item) => {
    const fields = requireRecord(item, 'versions');
    return { ...fields, version: versionNumber(fields.version) };
  });
  if (versions.length === 0) throw new InputError('"versions" is empty.');
  const live = file.production_version;
  if (live != null && !versions.some(({ version }) => version === versionNumber(live))) {
    throw new InputError(`"production_version" is ${live}, which is not in "versions". Add that version.`);
  }
  return versions;
}

function fromMigration(
  file: JsonObject,
  { version, messages, config }: JsonObject & { version: number },
): ConvertedPrompt {
  const notes: string[] = [];
  const live = file.production_version;
  return {
    prompt: {
      ...readModelConfig(config, notes, 'openai'),
      name: requireText(file.openai_prompt_id, 'openai_prompt_id'),
      description: textOrNone(file.name),
      template: printTemplate(fromMessages(messages)),
    },
    version,
    labels: live == null ? undefined : versionNumber(live) === version ? ['production'] : [],
    notes,
  };
}

function fromMessages(messages: unknown): TemplateNode[] {
  if (typeof messages === 'string') return fromPlainText(messages);
  return requireList(messages, 'messages').flatMap((item) => {
    const { role, content } = requireRecord(item, 'messages');
    return message(role, fromContent(content, fromPlainText));
  });
}

/** A response holds the messages with the variables filled in. The template is the one that explains every response. */
function fromResponses(all: JsonObject[]): ConvertedPrompt {
  const withText = all.filter(({ instructions }) => instructions != null);
  if (withText.length === 0) throw new InputError('The responses have no "instructions", which is where its text was.');
  const samples = [...groupBy(withText, (response) => JSON.stringify(valuesOf(response))).values()]
    .slice(0, COMPARED)
    .map(([response]) => ({ response, values: valuesOf(response), tree: messagesOf(response) }));
  const render = (tree: TemplateNode[], values: JsonObject): string =>
    JSON.stringify(compileTemplate(printTemplate(tree), { role: 'system', missing: 'empty' }).renderMessages(values));
  const expected = samples.map(({ tree, values }) => render(tree, values));
  const best = samples
    .map(({ response, tree, values }) => ({
      response,
      names: Object.keys(values),
      tree: restoreVariables(tree, values),
    }))
    .find(({ tree }) => samples.every(({ values }, index) => render(tree, values) === expected[index]));
  if (!best) {
    throw new InputError('No one template explains all its logged responses. Write this version in a migration file.');
  }

  const { response, names, tree } = best;
  const { id, version } = promptOf(response);
  const notes = ["Rebuilt from logged responses, whose model and settings may have been the request's own."];
  if (names.length > 0) notes.push(`Variables were put back where their values stood: check ${names.join(', ')}.`);
  const config = ECHOED.filter(([key, unset]) => response[key] !== unset).map(([key]) => [key, response[key]]);
  const fields = readModelConfig(withoutDefaultVerbosity(Object.fromEntries(config)), notes, 'openai');
  const variables = Object.fromEntries(names.map((name) => [name, {}]));
  return {
    prompt: { ...fields, name: String(id), template: printTemplate(tree), variables },
    version: versionNumber(version),
    notes,
  };
}

function withoutDefaultVerbosity(config: JsonObject): JsonObject {
  const { verbosity, ...rest } = objectOf(config.text);
  return verbosity === 'medium' ? { ...config, text: rest } : config;
}

function promptOf(response: JsonObject): JsonObject {
  return objectOf(response.prompt);
}

/** Each variable's text, or the address of its image or file. */
function valuesOf(response: JsonObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(objectOf(promptOf(response).variables)).map(([name, value]) => {
      const { text = value, image_url, file_url, file_data, file_id } = objectOf(value);
      return [name, textOrNone(image_url ?? file_url ?? file_data ?? file_id ?? text) ?? ''];
    }),
  );
}

/** A response's messages. An image or file that a caller sent is that caller's, and must not become part of the prompt. */
function messagesOf(response: JsonObject): TemplateNode[] {
  const names = new Map<unknown, string>(Object.entries(valuesOf(response)).map(([name, value]) => [value, name]));
  return mapLeaves(fromMessages(response.instructions), (node) => {
    const url = node.type === 'helper' ? new Map(node.hash).get('url') : undefined;
    const name = url?.type === 'literal' ? names.get(url.value) : undefined;
    return name === undefined ? [node] : [{ type: 'value', path: pathTo(name) }];
  });
}

/** Puts a variable wherever its value stands as whole words, longer values first. */
function restoreVariables(tree: TemplateNode[], values: Record<string, string>): TemplateNode[] {
  return Object.entries(values)
    .filter(([, value]) => value.trim() !== '')
    .sort(([, a], [, b]) => b.length - a.length)
    .reduce(
      (nodes, [name, value]) =>
        mapLeaves(nodes, (node) => (node.type === 'text' ? splitAt(node.text, value, name) : [node])),
      tree,
    );
}

function splitAt(source: string, value: string, name: string): TemplateNode[] {
  const joins = (before = '', after = ''): boolean => /^[a-z\d]{2}$/i.test(before + after);
  const nodes: TemplateNode[] = [];
  let cursor = 0;
  for (let at = source.indexOf(value); at !== -1; at = source.indexOf(value, Math.max(cursor, at + 1))) {
    if (joins(source[at - 1], value[0]) || joins(value.at(-1), source[at + value.length])) continue;
    nodes.push(...text(source.slice(cursor, at)), { type: 'value', path: pathTo(name) });
    cursor = at + value.length;
  }
  return [...nodes, ...text(source.slice(cursor))];
}
