import { schemaInstructions } from '../agent/index.js';
import { createPartialReader, type DeepPartial, gateFor, type InferOutput, type Schema } from '../gate/index.js';
import { standIn } from '../template/internal.js';
import { createParser, type OutputParser, OutputParserError } from './parser.js';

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
    async *transform(texts) {
      const reader = createPartialReader(gate.jsonSchema);
      let whole = '';
      for await (const text of texts) {
        whole += text;
        if (reader.push(text)) yield reader.value;
      }
      yield await parse(whole);
    },
  });
}

export const StructuredOutputParser = standIn<{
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
export const JsonOutputParser = standIn<new <Output = unknown>() => ParserOf<Output>>(() =>
  gateParser(ANY_JSON, 'Answer with JSON only.'),
);
