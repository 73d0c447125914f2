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
  parse(text: string, isConfirmed?: boolean): Promise<Output>;
  /** Left out, a streamed chain gives the whole output, once. */
  transform?(replies: AsyncIterable<Parsable>): AsyncIterable<Chunk>;
  gate?: Gate;
}

const gatesOfSteps = new WeakMap<object, Gate>();

/** The gate of a step that is a JSON parser, and needs a value amid prose confirmed. */
export const gateOfStep = (step: object): Gate | undefined => gatesOfSteps.get(step);

/** The piece of a stream that tells a JSON parser to forget the reply so far, as the model is being asked again. */
export const START_OVER = { role: 'assistant', content: '' } as const;

const confirmedReplies = new WeakSet<object>();

/** Marks a reply, or the last piece of one, whose call has made sure that any JSON amid its prose is the answer. */
export function markConfirmed<Reply extends object>(reply: Reply): Reply {
  confirmedReplies.add(reply);
  return reply;
}

const isConfirmed = (reply: Parsable): boolean => typeof reply !== 'string' && confirmedReplies.has(reply);

export function createParser<Output, Chunk = Output>(parts: ParserParts<Output, Chunk>): OutputParser<Output, Chunk> {
  const { instructions, parse, transform, gate } = parts;
  const step = { invoke: (reply: Parsable) => parse(textIn(reply), isConfirmed(reply)), transform };
  if (gate) gatesOfSteps.set(step, gate);
  async function* parseAtEnd(replies: AsyncIterable<Parsable>): AsyncGenerator<Chunk> {
    let whole = '';
    for await (const reply of replies) whole += textIn(reply);
    yield (await parse(whole)) as Chunk;
  }
  return Object.assign(chain<Parsable, Output, Chunk>(step), {
    parse: (text: string) => parse(text),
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

interface JsonParserOptions {
  /**
   * JSON amid prose may be a mere example. A `chatModel` directly before the parser asks the model. Otherwise it is an
   * error, unless the prose is a stock phrase such as "Here is the JSON:", or this is `'accept'`.
   */
  prose?: 'accept';
}

type FromSchema = <const S extends Schema>(schema: S, options?: JsonParserOptions) => ParserOf<InferOutput<S>>;

const ANY_JSON = { type: ['object', 'array'] };
const UNCONFIRMED: Issue = {
  kind: 'unconfirmed',
  path: '',
  message:
    "The JSON came with other text, and may not be the answer. Put the parser directly after a chatModel, which asks, or give it `{ prose: 'accept' }`.",
};

/** The gate as a step. Streamed, it gives one object that grows in place, and last the validated output. */
export function gateParser(schema: Schema, { prose }: JsonParserOptions = {}): ParserOf<unknown> {
  const gate = gateFor(schema);
  const parse = async (text: string, confirmed = false): Promise<unknown> => {
    const result = await gate.checkAsync(text);
    if (!result.ok) throw new OutputParserError(text, result.issues);
    if (result.amidProse && !confirmed && prose !== 'accept') throw new OutputParserError(text, [UNCONFIRMED]);
    return result.value;
  };
  return createParser({
    instructions: schema === ANY_JSON ? 'Answer with JSON only.' : schemaInstructions(gate.jsonSchema),
    parse,
    gate: prose === 'accept' ? undefined : gate,
    async *transform(replies) {
      let reader = createPartialReader(gate.jsonSchema);
      let whole = '';
      let confirmed = false;
      for await (const reply of replies) {
        confirmed = isConfirmed(reply);
        if (reply === START_OVER) [reader, whole] = [createPartialReader(gate.jsonSchema), ''];
        const text = textIn(reply);
        whole += text;
        if (reader.push(text)) yield reader.value;
      }
      yield await parse(whole, confirmed);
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
  new <const S extends Schema>(schema: S, options?: JsonParserOptions): ParserOf<InferOutput<S>>;
  /** From JSON Schema, or a Standard Schema such as Zod's. */
  fromSchema: FromSchema;
  /** LangChain's name for `fromSchema`. */
  fromZodSchema: FromSchema;
  /** An object of text fields, from what each is for. */
  fromNamesAndDescriptions<Name extends string>(
    fields: Record<Name, string>,
    options?: JsonParserOptions,
  ): ParserOf<Record<Name, string>>;
}>(gateParser, {
  fromSchema: gateParser,
  fromZodSchema: gateParser,
  fromNamesAndDescriptions: (fields: Record<string, string>, options?: JsonParserOptions) =>
    gateParser(
      {
        type: 'object',
        properties: Object.fromEntries(
          Object.entries(fields).map(([name, description]) => [name, { type: 'string', description }]),
        ),
        required: Object.keys(fields),
        additionalProperties: false,
      },
      options,
    ),
});

/** Any JSON object or array. The type argument is a claim, not a check. */
export const JsonOutputParser = callableClass<new <Output = unknown>(options?: JsonParserOptions) => ParserOf<Output>>(
  (options?: JsonParserOptions) => gateParser(ANY_JSON, options),
);
