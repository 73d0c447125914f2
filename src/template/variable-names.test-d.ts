// Never run: `npm run typecheck` fails if an inferred type changes.
import {
  type BasePromptTemplate,
  type Chain,
  ChatPromptTemplate,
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
