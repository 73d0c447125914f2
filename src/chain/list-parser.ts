import { messageOf } from '../core/index.js';
import { standIn } from '../template/index.js';
import { createParser, type OutputParser, OutputParserError } from './parser.js';
import { gateParser } from './structured-parser.js';

const STRINGS = { type: 'array', items: { type: 'string' } };
const MARKER = /^(?:[-*•]|\d+[.)])\s+/;
const LEAD_IN_OR_FENCE = /:$|^```/;

/** A list of texts: separated by commas, one to a bulleted or numbered line, or a JSON array. */
export const ListOutputParser = standIn<new () => OutputParser<string[]>>(() =>
  createParser({
    instructions:
      'Answer with only a list of items separated by commas. Put double quotes around an item that holds a comma.',
    parse: parseList,
  }),
);

async function parseList(text: string): Promise<string[]> {
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  const marked = lines.filter((line) => MARKER.test(line));
  if (marked.length > 0) return marked.map((line) => line.replace(MARKER, ''));

  const rows = lines.filter((line) => !LEAD_IN_OR_FENCE.test(line));
  if (rows[0]?.startsWith('[')) return (await gateParser(STRINGS).parse(text)) as string[];
  const { parse } = await import('csv-parse/sync');
  try {
    return parse(rows.join('\n'), { trim: true, relax_column_count: true, relax_quotes: true }).flat().filter(Boolean);
  } catch (error) {
    throw new OutputParserError(text, [{ kind: 'syntax', path: '', message: messageOf(error) }]);
  }
}
