import { NotFoundError } from '../core/index.js';
import { defined, remember, unlessEmpty } from '../data/index.js';
import { inspectTemplate, type VariableUse } from '../template/index.js';
import { isPartialName, partialName } from './names.js';
import type { PinnedPartial, PromptContent } from './version.js';

/** Gives the version to use of a stored name: normally its live one. */
export type PartialLookup = (name: string) => PinnedPartial | undefined;

interface PinOptions {
  /** The prompt that is being saved, so that a partial can include itself. */
  name?: string;
  /** Keep the pins that the content already has, for an exact restore. */
  keep?: boolean;
}

export interface OutdatedPartial {
  /** As the template spells it. */
  partial: string;
  /** The stored prompt that would supply it now. */
  name: string;
  pinned: number;
  current: number;
}

/** The version of a pin that is the prompt itself, whose number is not known until it is stored. */
const ITSELF = 0;

/** The content with a copy of every partial that its template reaches, and of no other. */
export function pinPartials(content: PromptContent, lookup: PartialLookup, options: PinOptions = {}): PromptContent {
  const kept = new Map(Object.entries((options.keep && content.partials) || {}));
  const find: PartialLookup = (name) =>
    name === options.name && isPartialName(name) ? { name, version: ITSELF, template: content.template } : lookup(name);

  const pins = new Map<string, PinnedPartial>();
  const reached = new Set(includedBy(content.template));
  for (const partial of reached) {
    const source = kept.get(partial) ?? findPartial(partial, find, options.name);
    if (!source) {
      const stored = isPartialName(partial) ? partial : partialName(partial);
      const message = `The partial {{> ${partial}}} has no live version. Save and promote "${stored}" first, or push ${stored}.prompt with this prompt.`;
      throw Object.assign(new NotFoundError('partial', message), { partial: stored });
    }
    pins.set(partial, { name: source.name, version: source.version, template: source.template });
    for (const nested of includedBy(source.template)) reached.add(nested);
  }
  return defined({ ...content, partials: unlessEmpty(Object.fromEntries(pins)) });
}

/** The stored names that could supply the template's own partials. Theirs need another call. */
export function partialNames({ template }: Pick<PromptContent, 'template'>): string[] {
  return [...new Set(includedBy(template).flatMap(candidates))];
}

/** The pins whose text is no longer what saving the prompt again would pin. */
export function outdatedPartials(content: PromptContent & { name?: string }, lookup: PartialLookup): OutdatedPartial[] {
  return Object.entries(content.partials ?? {}).flatMap(([partial, pin]) => {
    const current = pin.version === ITSELF ? undefined : findPartial(partial, lookup, content.name);
    if (!current || current.template === pin.template) return [];
    return { partial, name: current.name, pinned: pin.version, current: current.version };
  });
}

function includedBy(template: string): readonly string[] {
  return inspectTemplate(template).partials.map(({ name }) => name);
}

/** `a/tone` is the partial `a/_tone`; failing that, the plain prompt `a/tone`. */
function candidates(partial: string): string[] {
  return [partialName(partial), partial];
}

/** A plain prompt never supplies itself: each save would then wrap the version before it. */
function findPartial(partial: string, lookup: PartialLookup, includer: string | undefined): PinnedPartial | undefined {
  return candidates(partial)
    .filter((name) => name !== includer || isPartialName(name))
    .map((name) => lookup(name))
    .find(Boolean);
}

const knownUses = new WeakMap<PromptContent, VariableUse[]>();

/** Every use of a variable in a version's template and in its partials. */
export function variableUses(version: PromptContent): readonly VariableUse[] {
  const sources = [version, ...Object.values(version.partials ?? {})];
  return remember(knownUses, version, () => sources.flatMap(({ template }) => inspectTemplate(template).variables));
}
