import { asText, parseJson } from '../data/index.js';
import type { Dataset } from '../datasets/index.js';
import { expectedNotation, optionFor, readBoolean, readNumber } from '../evals/internal.js';
import { gateFor, type JsonSchema } from '../gate/index.js';
import { type Shape, shapesOf } from '../gate/internal.js';

/**
 * Makes the function that gives an expected value as a whole, valid output, if it can be one. A cell is read as the scorer
 * reads it, so `PASS`, `Yes` and `1,5` make examples too.
 */
export function expectedOutputReader(dataset: Dataset, schema: JsonSchema | undefined): (expected: unknown) => unknown {
  const notation = expectedNotation(dataset);
  const readings = (expected: unknown, shape: Shape): unknown[] => {
    if (typeof expected !== 'string') return [expected];
    const json = parseJson(expected);
    // JSON would read 1.234 as a fraction, where the column's other cells may show it to be over a thousand.
    const number = readNumber(expected, notation);
    const values = [expected, number, typeof json === 'number' ? undefined : json, optionFor(shape, expected)];
    return [...values, readBoolean(expected)].filter((value) => value !== undefined);
  };

  return (expected) => {
    if (expected === undefined || expected === '') return undefined;
    if (!schema) return asText(expected);
    const { root } = shapesOf(schema);
    const [only, another] = root.keys;
    const isWrapped = only !== undefined && another === undefined;
    const wrapped = isWrapped ? readings(expected, root.member(only)).map((value) => ({ [only]: value })) : [];
    return [...readings(expected, root), ...wrapped].find((output) => gateFor(schema).validate(output).length === 0);
  };
}
