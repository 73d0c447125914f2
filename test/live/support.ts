// The jobs here are ones that any model gets right once it has seen examples, so a failure is Cuecard's and not luck.
import { inject } from 'vitest';
import { openForTest } from '../support/engines.js';

export const { models, providers, local } = inject('live');

export const ADA = 'Ada is 36 years old.';
const SAMPLES = [
  { name: 'Tom', age: 20 },
  { name: 'Maria', age: 54 },
  { name: 'Ken', age: 71 },
];
export const sentenceOf = ({ name, age }) => `${name} is ${age} years old.`;
const examples = (answer) => SAMPLES.map((person) => ({ input: sentenceOf(person), output: answer(person) }));

export const PERSON = {
  type: 'object',
  properties: { name: { type: 'string' }, age: { type: 'integer' } },
  required: ['name', 'age'],
  additionalProperties: false,
};

export const PROMPTS = {
  name: { template: 'Answer with the name alone.', examples: examples(({ name }) => name) },
  age: { template: 'Answer with the number alone.', examples: examples(({ age }) => `${age}`) },
  person: { template: 'Extract the person.', output: PERSON, examples: examples((person) => person) },
  capital: { template: 'You answer in one short sentence.{{role "user"}}What is the capital of {{country}}?' },
  clerk: { template: 'You are an assistant who looks facts up with a tool.' },
};

export async function savePrompts(cuecard) {
  for (const [name, prompt] of Object.entries(PROMPTS)) await cuecard.prompts.save({ name, ...prompt });
}

/** An engine that holds `PROMPTS` and calls `model`. */
export async function open(model) {
  const cuecard = await openForTest(':memory:', { model, providers });
  await savePrompts(cuecard);
  return cuecard;
}

export const POPULATION = {
  name: 'get_population',
  description: 'Gives the population of a village',
  parameters: {
    type: 'object',
    properties: { village: { type: 'string' } },
    required: ['village'],
    additionalProperties: false,
  },
};
export const askPopulation = (village) => `What is the population of ${village}?`;
export const tellPopulation = (people) => `The population is ${people}.`;

/** Earlier uses of the tool, without which a very small model guesses instead. */
export const EARLIER_CALLS = Object.entries({ Elm: 204, Oakley: 95 }).map(([village, people]) => ({
  question: askPopulation(village),
  call: { id: `call_${village}`, name: POPULATION.name, arguments: JSON.stringify({ village }) },
  answer: tellPopulation(people),
}));

export async function collect(items) {
  const all = [];
  for await (const item of await items) all.push(item);
  return all;
}
