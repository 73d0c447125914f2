// Never run: `npm run typecheck` fails if an inferred type changes.
import {
  type BasePromptTemplate,
  type Chain,
  ChatPromptTemplate,
  FewShotChatMessagePromptTemplate,
  HumanMessage,
  MessagesPlaceholder,
  type NamesIn,
  PromptTemplate,
  SystemMessagePromptTemplate,
} from './index.js';

type Same<Actual, Expected> = [Actual, Expected] extends [Expected, Actual] ? true : false;
type NamesOf<Prompt> = Prompt extends BasePromptTemplate<infer Name> ? Name : never;

true satisfies Same<NamesIn<'{{a}} {b} {{{c}}}', 'f-string'>, 'b' | 'c'>;
true satisfies Same<
  NamesIn<'{{ a.b }}{{#if c}}{{d}}{{else}}{{/if}}{{! e }}{{{f}}}{{~json g}}{{> h}}', 'mustache'>,
  'a' | 'f' | 'g'
>;

const text = new PromptTemplate({
  template: '{a} {b} {c} {d}',
  partialVariables: { b: 1 },
  variables: { c: { default: 1 } },
});
true satisfies Same<NamesOf<typeof text>, 'a' | 'd'>;
text.partial({ d: () => 1 }).format({ a: 1, extra: 2 });
// @ts-expect-error `d` is missing.
text.format({ a: 1 });

const chat = ChatPromptTemplate.fromMessages([
  SystemMessagePromptTemplate.fromTemplate('{topic}'),
  new MessagesPlaceholder('history'),
  new MessagesPlaceholder({ variableName: 'scratch', optional: true }),
  ['placeholder', '{more}'],
  new HumanMessage('{raw}'),
  ['user', '{q}'],
]);
true satisfies Same<NamesOf<typeof chat>, 'topic' | 'history' | 'q'>;

chat.pipe((value) => value.toString()).pipe({ invoke: async (input: string) => input.length }) satisfies Chain<
  { topic: 1; history: []; q: 1 },
  number
>;
// @ts-expect-error The step does not take a prompt value.
chat.pipe({ invoke: (input: number) => input });

text satisfies PromptTemplate;
chat satisfies ChatPromptTemplate;
[text, chat] satisfies BasePromptTemplate[];

declare const unknownText: string;
declare const context: { a: number; d: Date };
PromptTemplate.fromTemplate(unknownText).format({ anything: 1 });
PromptTemplate.fromTemplate('No variables').format({});
text.format(context);

// LangChain's type argument is the input object.
const declared: PromptTemplate<{ a: string; b?: string }> = PromptTemplate.fromTemplate<{ a: string; b?: string }>(
  unknownText,
);
declared.format({ a: 'x' });
// @ts-expect-error `a` is missing.
declared.format({ b: 'x' });
// @ts-expect-error `a` is missing.
new PromptTemplate<{ a: string }>({ template: unknownText }).format({});
// @ts-expect-error `a` is missing.
ChatPromptTemplate.fromMessages<{ a: string }>([['user', unknownText]]).invoke({});

// Only a template that has to wait gives a promise.
text.partial({ d: () => 1 }).format({ a: 1 }) satisfies string;
chat.format({ topic: 1, history: [], q: 1 }) satisfies string;
const waits = text.partial({ d: async () => 1 });
waits.partial({ a: 1 }).format({}) satisfies Promise<string>;
PromptTemplate.fromTemplate('{a}', { partialVariables: { a: async () => 1 } }).format({}) satisfies Promise<string>;
ChatPromptTemplate.fromMessages([waits, '{e}']).format({ a: 1, e: 1 }) satisfies Promise<string>;
// @ts-expect-error `a` is missing.
ChatPromptTemplate.fromMessages([waits]).format({});
const exampleSelector = { selectExamples: async () => [{}] };
new FewShotChatMessagePromptTemplate({ exampleSelector, examplePrompt: chat }).format({}) satisfies Promise<string>;
new FewShotChatMessagePromptTemplate({ examples: [], examplePrompt: chat }).format({}) satisfies string;

// A nested template's partial variables are not asked for again, and a function that routes has its chain's output.
const toned = ChatPromptTemplate.fromMessages([['system', 'Be {tone}.']]).partial({ tone: 'dry' });
const outer = ChatPromptTemplate.fromMessages([toned, ['user', 'A {tone} {thing}.']]);
outer.format({ thing: 'joke' });
// @ts-expect-error `thing` is still needed
outer.format({});
(await outer
  .pipe(() => outer.partial({ thing: 'pun' }).pipe(() => ({ n: 1 })))
  .pick('n')
  .invoke({ thing: '' })) satisfies number;
