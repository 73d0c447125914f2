import { posix } from 'node:path';
import { parsePromptFile } from '../../prompt/index.js';
import { parseTemplate, printTemplate } from '../../template/index.js';
import { readSetting, withProvider } from '../model-config.js';
import { renamedFrom, storableName } from '../names.js';
import { type Converted, nameOf, type Source } from '../source.js';
import { mapLeaves } from '../templates.js';

/** The stored names of the partials that are being imported, by their last part: `_tone` gives `mail/_tone`. */
export type PartialIndex = ReadonlyMap<string, readonly string[]>;

export async function readDotprompt(source: Source, partials: PartialIndex): Promise<Converted> {
  const notes: string[] = [];
  const name = storableName(nameOf(source));
  if (name !== nameOf(source)) notes.push(renamedFrom(nameOf(source)));
  const prompt = await parsePromptFile(source.text(), {
    name,
    path: source.path,
    respell: readSetting,
    onSkip: (error) => notes.push(`Left out: ${error.message}`),
  });
  const template = withFullPartialNames(prompt.template, source, partials);
  return { prompt: { ...prompt, template, model: withProvider(prompt.model, notes) }, notes };
}

/** With no `_tone` at the top, `{{> tone}}` means the one beside the prompt, or else the only one in any folder. */
function withFullPartialNames(template: string, source: Source, partials: PartialIndex): string {
  let moved = false;
  const tree = mapLeaves(parseTemplate(template), (node) => {
    if (node.type !== 'partial') return [node];
    const folders = (partials.get(`_${node.name}`) ?? []).map((name) => posix.dirname(name));
    const folder = folders.length === 1 ? folders[0] : folders.find((each) => each === posix.dirname(nameOf(source)));
    if (folder === undefined || folders.includes('.')) return [node];
    moved = true;
    return [{ ...node, name: `${folder}/${node.name}` }];
  });
  return moved ? printTemplate(tree) : template;
}
