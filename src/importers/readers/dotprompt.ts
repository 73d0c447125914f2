import { posix } from 'node:path';
import { inspectPromptFile } from '../../prompt/index.js';
import { parseTemplate, printTemplate } from '../../template/index.js';
import { type Converted, nameOf, type Source } from '../source.js';
import { mapLeaves } from '../templates.js';

/** In Handlebars `\{{` is a pair of braces, and `\\{{` a backslash before a tag. */
const ESCAPE = /(\\?)\\\{\{/g;

/** `names` are those of all the files that are being imported. */
export async function readDotprompt(source: Source, names: ReadonlySet<string>): Promise<Converted> {
  const notes: string[] = [];
  const { prompt, errors } = await inspectPromptFile(source.text(), {
    name: nameOf(source).replaceAll('@', '-'),
    path: source.path,
    onSkip: (error) => notes.push(`Left out: ${error.message}`),
  });
  const template = prompt.template.replace(ESCAPE, (_, doubled) => (doubled ? '\\{{' : '{{"{{"}}'));
  // With escapes, the syntax is judged once they are rewritten.
  if (errors[0] && template === prompt.template) throw errors[0];
  return { prompt: { ...prompt, template: withNearPartials(template, source, names) }, notes };
}

/** `{{> tone}}` in `support/reply` means `support/_tone` when there is no `_tone` at the top. */
function withNearPartials(template: string, source: Source, names: ReadonlySet<string>): string {
  const folder = posix.dirname(nameOf(source));
  if (folder === '.') return template;
  let moved = false;
  const tree = mapLeaves(parseTemplate(template), (node) => {
    if (node.type !== 'partial' || names.has(`_${node.name}`) || !names.has(`${folder}/_${node.name}`)) return [node];
    moved = true;
    return [{ ...node, name: `${folder}/${node.name}` }];
  });
  return moved ? printTemplate(tree) : template;
}
