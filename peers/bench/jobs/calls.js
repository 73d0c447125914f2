// The calls that the jobs make, and the same questions as a file of rows.
import { writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fill, nameOf, range } from './prompts.js';

const AT_ONCE = 32;
export const [name, model] = [nameOf(0), 'simulated'];
export const prompt = { id: name };
export const question = (index) => `Order ${70_000 + index} came ${index % 9} days late; may I have my money back?`;
export const onePrompt = (cuecard) => fill(cuecard, { size: 1 });

export async function repeat(count, act) {
  let next = 0;
  await Promise.all(
    range(AT_ONCE, async () => {
      while (next < count) await act(next++);
    }),
  );
}

export const dataFile = ({ folder }) => join(folder, 'rows.csv');
export const upload = async (given) => ({ name: 'rows.csv', text: await readFile(dataFile(given), 'utf8') });

export function writeRows(given) {
  const rows = range(given.size, (index) => `"${question(index)}",parcel ${index},${index % 3 ? 'pass' : 'fail'}\n`);
  writeFileSync(dataFile(given), `input,subject,expected\n${rows.join('')}`);
}
