import { schemaInstructions } from '../agent/index.js';
import { CuecardError, InputError } from '../core/index.js';
import { objectOf, stringOf } from '../data/index.js';
import {
  createPartialReader,
  type DeepPartial,
  describeIssues,
  type Gate,
  gateFor,
  type InferOutput,
  type Issue,
  type Schema,
} from '../gate/index.js';
import { type Chain, chain } from '../template/index.js';
import { callableClass } from '../template/internal.js';

/** A model's reply, ours or LangChain's, or just its text. */
type Parsable = string | { content: string | readonly (string | object)[] };

/** A step that turns a model's reply into a value. */
export interface OutputParser<Output, Chunk = Output> extends Chain<Parsable, Output, Chunk> {
  parse(text: string): Promise<Output>;
  /** Parses a stream of replies or texts. */
  transform(chunks: AsyncIterable<Parsable>): AsyncIterable<Chunk>;
  /** Tells the model what to write. Give it to a template as a partial variable. */
  getFormatInstructions(): string;
}

/** A parser could not use a reply. A chain does not ask again for that; `withStructuredOutput` and agents do. */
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

interface ParserParts<Output, Chunk> {
  instructions: string;
  parse(text: string): Promise<Output>;
  /** Left out, a streamed chain gives the whole output, once. */
  transform?(replies: AsyncIterable<Parsable>): AsyncIterable<Chunk>;
  gate?: Gate;
}

const gatesOfSteps = new WeakMap<object, Gate>();

/** The gate of a step that is a JSON parser. */
export const gateOfStep = (step: object): Gate | undefined => gatesOfSteps.get(step);

/** The piece of a stream that tells a JSON parser to forget the reply so far, as the model is being asked again. */
export const START_OVER = { role: 'assistant', content: '' } as const;

export function createParser<Output, Chunk = Output>(parts: ParserParts<Output, Chunk>): OutputParser<Output, Chunk> {
  const { instructions, parse, transform, gate } = parts;
  const step = { invoke: (reply: Parsable) => parse(textIn(reply)), transform };
  if (gate) gatesOfSteps.set(step, gate);
  async function* parseAtEnd(replies: AsyncIterable<Parsable>): AsyncGenerator<Chunk> {
    let whole = '';
    for await (const reply of replies) whole += textIn(reply);
    yield (await parse(whole)) as Chunk;
  }
  return Object.assign(chain<Parsable, Output, Chunk>(step), {
    parse,
    transform: transform ?? parseAtEnd,
    getFormatInstructions: () => instructions,
  });
}

function textIn(reply: Parsable): string {
  const content = typeof reply === 'string' ? reply : reply?.content;
  if (typeof content === 'string') return content;
  if (Array.isArray(content)) return content.map(textOfBlock).join('');
  throw new InputError("A parser takes a model's reply, or text. Put a model before it in the chain.");
}

/** Reasoning, tool calls and their results are not part of the answer. Media or a refusal cannot be left out. */
function textOfBlock(block: unknown): string {
  if (typeof block === 'string') return block;
  const { type = 'text', text, thought } = objectOf(block);
  if (/^(image|image_url|audio|video|file|media|inlineData|refusal)$/.test(String(type))) {
    const message = `The reply holds a block of type "${type}", which is not text.`;
    throw new OutputParserError('', [{ kind: 'syntax', path: '', message }]);
  }
  return /^(text|text_delta|output_text)$/.test(String(type)) && !thought ? (stringOf(text) ?? '') : '';
}

async function* textsIn(replies: AsyncIterable<Parsable>): AsyncGenerator<string> {
  for await (const reply of replies) yield textIn(reply);
}

/** Gives the reply's text, and streams it as it comes. */
export const StringOutputParser = callableClass<new () => OutputParser<string>>(() =>
  createParser({ instructions: '', parse: async (text) => text, transform: textsIn }),
);

type ParserOf<Output> = OutputParser<Output, DeepPartial<Output>>;
type FromSchema = <const S extends Schema>(schema: S) => ParserOf<InferOutput<S>>;

const ANY_JSON = { type: ['object', 'array'] };

/** The gate as a step. Streamed, it gives one object that grows in place, and last the validated output. */
export function gateParser(schema: Schema, instructions?: string): ParserOf<unknown> {
  const gate = gateFor(schema);
  const parse = async (text: string): Promise<unknown> => {
    const result = await gate.checkAsync(text);
    if (result.ok) return result.value;
    throw new OutputParserError(text, result.issues);
  };
  return createParser({
    instructions: instructions ?? schemaInstructions(gate.jsonSchema),
    parse,
    gate,
    async *transform(replies) {
      let reader = createPartialReader(gate.jsonSchema);
      let whole = '';
      for await (const reply of replies) {
        if (reply === START_OVER) [reader, whole] = [createPartialReader(gate.jsonSchema), ''];
        const text = textIn(reply);
        whole += text;
        if (reader.push(text)) yield reader.value;
      }
      yield await parse(whole);
    },
  });
}

/**
 * Parses a reply into a value that fits a schema.
 *
 * @example
 * await StructuredOutputParser.fromSchema(z.object({ city: z.string() })).parse('{"city": "Oslo"}');
 */
export const StructuredOutputParser = callableClass<{
  new <const S extends Schema>(schema: S): ParserOf<InferOutput<S>>;
  /** From JSON Schema, or a Standard Schema such as Zod's. */
  fromSchema: FromSchema;
  /** LangChain's name for `fromSchema`. */
  fromZodSchema: FromSchema;
  /** An object of text fields, from what each is for. */
  fromNamesAndDescriptions<Name extends string>(fields: Record<Name, string>): ParserOf<Record<Name, string>>;
}>(gateParser, {
  fromSchema: gateParser,
  fromZodSchema: gateParser,
  fromNamesAndDescriptions: (fields: Record<string, string>) =>
    gateParser({
      type: 'object',
      properties: Object.fromEntries(
        Object.entries(fields).map(([name, description]) => [name, { type: 'string', description }]),
      ),
      required: Object.keys(fields),
      additionalProperties: false,
    }),
});

/** Any JSON object or array. The type argument is a claim, not a check. */
export const JsonOutputParser = callableClass<new <Output = unknown>() => ParserOf<Output>>(() =>
  gateParser(ANY_JSON, 'Answer with JSON only.'),
);
