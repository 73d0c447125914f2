// Prints the table that docs/methods.md sums up, and fails if a figure misses its target. The arguments filter rows by name, and set the repetitions.
import { fileURLToPath } from 'node:url';
import { runnerImport } from 'vite';
import { meetsTarget, scenarios } from './scenarios.js';
import { simulate } from './trial.js';

const { module: product } = await runnerImport(fileURLToPath(new URL('product.ts', import.meta.url)));
const number = (value) => value.toLocaleString('en-US', { maximumFractionDigits: 2 });

function cell(figure) {
  const { label, value, min, max } = figure;
  const target = max !== undefined ? ` (≤ ${number(max)})` : min !== undefined ? ` (≥ ${number(min)})` : '';
  return `${number(value)}${label.startsWith('%') ? '' : ' '}${label}${target}${meetsTarget(figure) ? '' : ' MISSED'}`;
}

console.log('| Scenario | Result (target) |\n|---|---|');
for (const scenario of scenarios.filter(({ name }) => name.includes(process.argv[2] ?? ''))) {
  const trials = simulate(product, scenario, Number(process.argv[3] ?? (scenario.call ? 300 : 2000)));
  const figures = scenario.figures.map((measure) => measure(trials));
  console.log(`| ${scenario.name} | ${figures.map(cell).join('; ')} |`);
  if (!figures.every(meetsTarget)) process.exitCode = 1;
}
