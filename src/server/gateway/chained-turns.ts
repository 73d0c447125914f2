import { createHash } from 'node:crypto';
import type { Message } from '../../core/index.js';
import { remember } from '../../data/index.js';
import type { Example } from '../../prompt/index.js';

/** Agents that hand a conversation to one another each bring examples of their own. */
const MAX_EXAMPLE_SETS = 16;

export interface Turns {
  /** The version's examples, as it stores them. */
  examples?: readonly Example[];
  /** What the template rendered after its system text. */
  template: readonly Message[];
  input: readonly Message[];
}

export interface Selection {
  examples: boolean;
  template: boolean;
  /** What the provider holds once these are sent: the digest of the template's latest turns, then the examples'. */
  held: string;
}

const exampleDigests = new WeakMap<object, string>();

/**
 * Which of a prompt's turns to send. A provider keeps every input item of a chain, so turns that it already holds are
 * left out, unless they are all that this request asks. Nothing comes between a tool call and its result.
 */
export function selectTurns({ examples, template, input }: Turns, held: string | undefined): Selection {
  if (held !== undefined && input.some(({ role }) => role === 'tool'))
    return { examples: false, template: false, held };
  const [heldTemplate = '', ...heldExamples] = held?.split(' ') ?? [];
  const examplesDigest = examples && remember(exampleDigests, examples, () => digest(examples));
  const templateDigest = template.length > 0 ? digest(template) : heldTemplate;
  const newExamples = examplesDigest !== undefined && !heldExamples.includes(examplesDigest);
  if (newExamples) heldExamples.push(examplesDigest);
  return {
    examples: newExamples,
    template: templateDigest !== heldTemplate || input.every(({ role }) => role === 'system'),
    held: [templateDigest, ...heldExamples.slice(-MAX_EXAMPLE_SETS)].join(' '),
  };
}

function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 16);
}
