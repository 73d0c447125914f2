import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';
import { expect, it } from 'vitest';
import { project } from './support/cli.js';

const GRADER = `---
input:
  schema: { subject: string, tags?(array): string, limit: integer }
  default: { limit: 3 }
output:
  schema: { verdict(enum): [pass, fail], reasons(array): string }
---
{{role "system"}}Grade {{subject}} in {{limit}} lines. {{tags}} {{> tone}}`;

const PROGRAM = `
import { agent, type Message, chatModel, openCuecard, StringOutputParser, StructuredOutputParser } from 'cuecard';
import { append, END, replace, START, StateGraph } from 'cuecard/graph';
import { PromptTemplate } from 'cuecard/template';
import { z } from 'zod';

const cuecard = await openCuecard();
const variables = { subject: 'a reply', voice: 'kind' };

const { output } = await cuecard.run({ prompt: { id: 'support/grader', variables } }, 'Hi');
output satisfies { verdict: 'pass' | 'fail'; reasons: string[] };
// @ts-expect-error The output has no such field.
output.score;
(await cuecard.run({ prompt: { id: 'greeter' } }, 'Hi')).output satisfies string;
await cuecard.run({ prompt: { id: 'support/grader', version: 1 } }, 'Hi', { context: { ...variables, other: 1 } });
await cuecard.render({ prompt: { id: 'support/grader', variables: { voice: 1 } } }, 'Hi', { context: { subject: 'x' } });
await cuecard.run({ prompt: { id: String('known only at run time') } }, 'Hi');
// @ts-expect-error No prompt has this name.
await cuecard.run({ prompt: { id: 'support/grade', variables } }, 'Hi');
// @ts-expect-error The partial's variable is missing.
await cuecard.run({ prompt: { id: 'support/grader', variables: { subject: 'x' } } }, 'Hi');
// @ts-expect-error The context lacks the subject.
await cuecard.run({ prompt: { id: 'support/grader' } }, 'Hi', { context: { voice: 'x' } });
// @ts-expect-error The subject is text.
await cuecard.run({ prompt: { id: 'support/grader', variables: { ...variables, subject: 1 } } }, 'Hi');
// @ts-expect-error So is each tag.
cuecard.stream({ prompt: { id: 'support/grader' } }, 'Hi', { context: { ...variables, tags: [1] } });

(await cuecard.run('writer', 'Hi', { context: variables })).output satisfies { verdict: 'pass' | 'fail' };
(await cuecard.run('counter', 'Hi')).output satisfies { n: number };
await cuecard.run(String('known only at run time'), 'Hi');
await cuecard.run({ agent: 'writer', prompt: { id: 'greeter' } }, 'Hi');
// @ts-expect-error No agent has this id.
await cuecard.run('writr', 'Hi');
// @ts-expect-error Its prompt needs a context.
await cuecard.run('writer', 'Hi');
// @ts-expect-error Names are checked beside an agent too,
await cuecard.run({ agent: 'writer', prompt: { id: 'greter' } }, 'Hi');
// @ts-expect-error in a preview,
await cuecard.resolve({ prompt: { id: 'greter' } });
// @ts-expect-error in a node,
cuecard.node('writr');
// @ts-expect-error in an agent's own prompt,
agent({ name: 'A', prompt: { id: 'greter' } });
// @ts-expect-error and in what its function returns.
agent({ name: 'A', prompt: () => ({ id: 'greter' }) });
agent({ name: 'A', prompt: ({ context }) => (context.pro ? { id: 'greeter' } : { id: 'support/grader', version: 1 }) });
const graded = agent({ name: 'A', prompt: { id: 'support/grader', variables: { voice: 'kind' } }, checks: [({ verdict }) => verdict] });
(await cuecard.run(graded, 'Hi', { context: { subject: 'x' } })).output.reasons satisfies string[];
// @ts-expect-error Its prompt needs a subject.
await cuecard.run(graded, 'Hi');
const counted = agent({ name: 'A', prompt: { id: 'greeter' }, output: z.number(), checks: [(n) => n.toFixed()] });
(await cuecard.run(counted)).output satisfies number;
const tiered = agent({ name: 'A', prompt: ({ context }: { context: { tier: string } }) => ({ id: context.tier }) });
await cuecard.run(tiered, 'Hi', { context: { tier: 'pro' } });
// @ts-expect-error Its context is required.
await cuecard.run(tiered, 'Hi');

new StateGraph({ topic: replace('tides'), verdict: replace<'pass' | 'fail'>() })
  .addNode('a', cuecard.node('writer', { input: ({ topic }) => topic.toUpperCase(), update: ({ output }) => ({ verdict: output.verdict }) }))
  // @ts-expect-error The state has no such key.
  .addNode('b', cuecard.node(tiered, { input: ({ topc }) => topc, update: () => ({}) }));
new StateGraph({ messages: append<Message>(), sessionId: replace<string>(), topic: replace('') })
  .addNode('a', cuecard.node(tiered))
  .addNode('b', cuecard.node(tiered, { input: ({ topic }) => topic.trim() }));

const model = chatModel('simulated');
const stored = cuecard.prompt('support/grader').pipe(model).pipe(new StringOutputParser());
(await stored.invoke({ ...variables, input: 'Hi' })) satisfies string;
await cuecard.prompt('greeter@staging').invoke('Hi');
await cuecard.prompt({ id: 'support/grader', variables }).invoke('Hi');
// @ts-expect-error The subject is missing.
await stored.invoke({ voice: 'kind' });
// @ts-expect-error It is missing whatever the version.
await cuecard.prompt('support/grader@2').invoke({ voice: 'kind' });
// @ts-expect-error No prompt has this name.
cuecard.prompt('greter');

const parser = StructuredOutputParser.fromSchema(z.object({ topic: z.enum(['billing', 'outage']) }));
const prompt = PromptTemplate.fromTemplate('{format} {text}').partial({ format: parser.getFormatInstructions() });
const classify = prompt.pipe(model).pipe(parser);
(await classify.batch([{ text: 'x' }])) satisfies { topic: 'billing' | 'outage' }[];
// @ts-expect-error The text is missing.
await classify.invoke({ txt: 'x' });
// @ts-expect-error The output has no such field.
classify.pipe(({ subject }) => subject);
// @ts-expect-error A parser needs a model before it.
prompt.pipe(parser);

const graph = new StateGraph({ notes: append<string>(), count: replace(0) }).addNode('a', ({ count }) => ({ count: count + 1 }));
(await graph.addEdge(START, 'a').addEdge('a', END).compile().invoke({ notes: 'x' })).notes satisfies string[];
graph.addNode('c', PromptTemplate.fromTemplate('{count}').pipe(model).pipe(({ content }) => ({ notes: content })));
// @ts-expect-error No node has this name.
graph.addEdge('a', 'b');
// @ts-expect-error Nor may a router answer with it.
graph.addConditionalEdges('a', () => 'b');
// @ts-expect-error The count is a number.
graph.addNode('b', () => ({ count: 'one' }));
`;

it('the compiler holds a program to its stored prompts, templates, chains and graphs', async () => {
  const { path, write, run } = project({
    'prompts/support/grader.prompt': GRADER,
    'prompts/_tone.prompt': 'Be {{voice}}.',
    'prompts/greeter.prompt': 'Hello',
    'prompts/writer.yaml': 'id: writer\nname: Writer\ndefaultPromptTemplateId: support/grader',
    'prompts/counter.yaml': 'id: counter\nname: Counter\noutput: { n: number }',
    'program.mts': PROGRAM,
  });
  await run('push', path('prompts'));
  await run('types', '--out', path('prompts.d.ts'));
  const compilerOptions = {
    typeRoots: [resolve('node_modules/@types')],
    paths: {
      cuecard: [resolve('src/index.ts')],
      'cuecard/*': [resolve('src/*/index.ts')],
      zod: [resolve('node_modules/zod/index.d.ts')],
    },
  };
  const config = { extends: resolve('tsconfig.json'), compilerOptions, include: ['program.mts', 'prompts.d.ts'] };
  const tsc = spawnSync('node_modules/.bin/tsc', ['-p', write('tsconfig.json', JSON.stringify(config))], {
    encoding: 'utf8',
  });
  expect({ errors: tsc.stdout, status: tsc.status }).toEqual({ errors: '', status: 0 });
});
