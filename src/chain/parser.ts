import { CuecardError, InputError } from '../core/index.js';
import { describeIssues, type Issue } from '../gate/index.js';
import { type Chain, chain } from '../template/index.js';
import { standIn } from '../template/internal.js';

/** A model's reply, or just its text. */
export type Parsable = string | { content: string };

export interface OutputParser<Output, Chunk = Output> extends Chain<Parsable, Output, Chunk> {
  parse(text: string): Promise<Output>;
  /** Tells the model what to write. Give it to a template as a partial variable. */
  getFormatInstructions(): string;
}

/** A parser could not use a reply. A parser never asks again; `withStructuredOutput` and agents do. */
export class OutputParserError extends CuecardError {
  override readonly name: string = 'OutputParserError';
  readonly text: string;
  readonly issues: Issue[];

  constructor(text: string, issues: Issue[]) {
    super(`The reply could not be parsed:\n${describeIssues(issues)}`, { code: 'invalid_output', fault: 'model' });
    this.text = text;
    this.issues = issues;
  }
}

export interface ParserParts<Output, Chunk> {
  instructions: string;
  parse(text: string): Promise<Output>;
  /** Left out, a streamed chain gives the whole output, once. */
  transform?(texts: AsyncIterable<string>): AsyncIterable<Chunk>;
}

export function createParser<Output, Chunk = Output>(parts: ParserParts<Output, Chunk>): OutputParser<Output, Chunk> {
  const { instructions, parse, transform } = parts;
  const step = chain<Parsable, Output, Chunk>({
    invoke: (reply) => parse(textIn(reply)),
    transform: transform && ((replies: AsyncIterable<Parsable>) => transform(textsIn(replies))),
  });
  return Object.assign(step, { parse, getFormatInstructions: () => instructions });
}

function textIn(reply: Parsable): string {
  const text = typeof reply === 'string' ? reply : reply?.content;
  if (typeof text === 'string') return text;
  throw new InputError("A parser takes a model's reply, or text. Put a model before it in the chain.");
}

async function* textsIn(replies: AsyncIterable<Parsable>): AsyncGenerator<string> {
  for await (const reply of replies) yield textIn(reply);
}

/** Gives the reply's text, and streams it as it comes. */
export const StringOutputParser = standIn<new () => OutputParser<string>>(() =>
  createParser({ instructions: '', parse: async (text) => text, transform: (texts) => texts }),
);
