const SENTENCE = 'Weigh the evidence, cite the rubric, and keep the answer short enough to read at a glance. ';
const names = (count) => Array.from({ length: count }, (_, index) => `field${index}`);
const valuesFor = (fields) => (index) => Object.fromEntries(fields.map((name) => [name, `${name} of set ${index}`]));
const toFString = (source) => source.replace(/\{\{(\w+)\}\}/g, '{$1}');

const SHORT = 'You are a {{field0}} who answers questions on {{field1}} in a {{field2}} tone.';
const LONG = names(12)
  .map((name) => `${SENTENCE.repeat(4).slice(0, 330)}{{${name}}}\n`)
  .join('');
const LOOP = 'Documents:\n{{#docs}}- {{title}}: {{body}}\n{{/docs}}Question: {{question}}';
const CHAT = names(30).map((_, index) => [
  index === 0 ? 'system' : index % 2 ? 'user' : 'assistant',
  `${SENTENCE}{{field${index % 6}}}.`,
]);

async function langfusePrompt(kind, prompt) {
  const { ChatPromptClient, TextPromptClient } = await import('@langfuse/client');
  const Client = kind === 'chat' ? ChatPromptClient : TextPromptClient;
  return new Client({ name: 'bench', version: 1, type: kind, prompt, config: {}, labels: [], tags: [] });
}

/** Each library's way to turn a mustache source into a function from values to text. */
const compilers = {
  async cuecard() {
    const { PromptTemplate } = await import('cuecard/template');
    return (source) => {
      const prompt = PromptTemplate.fromTemplate(source, { templateFormat: 'mustache' });
      return (values) => prompt.format(values);
    };
  },
  async langchain() {
    const { PromptTemplate } = await import('@langchain/core/prompts');
    return (source) => {
      const prompt = source.includes('{{#')
        ? PromptTemplate.fromTemplate(source, { templateFormat: 'mustache' })
        : PromptTemplate.fromTemplate(toFString(source));
      return (values) => prompt.format(values);
    };
  },
  async handlebars() {
    const { default: Handlebars } = await import('handlebars');
    return (source) => Handlebars.compile(source, { noEscape: true });
  },
  async mustache() {
    const { default: Mustache } = await import('mustache');
    Mustache.escape = String;
    return (source) => {
      Mustache.clearCache();
      return (values) => Mustache.render(source, values);
    };
  },
};

async function dotprompt(source) {
  const { Dotprompt } = await import('dotprompt');
  const render = await new Dotprompt().compile(source);
  return async (input) => (await render({ input })).messages;
}

const withEach = (use) =>
  Object.fromEntries(Object.entries(compilers).map(([name, load]) => [name, async () => use(await load())]));

const textContenders = (source) => ({
  ...withEach((compile) => compile(source)),
  async langfuse() {
    const prompt = await langfusePrompt('text', source);
    return (values) => prompt.compile(values);
  },
  dotprompt: async () => ({ run: await dotprompt(source), normalize: ([message]) => message.content[0].text }),
});

const chatContenders = {
  async cuecard() {
    const { ChatPromptTemplate } = await import('cuecard/template');
    const prompt = ChatPromptTemplate.fromMessages(CHAT, { templateFormat: 'mustache' });
    return (values) => prompt.formatMessages(values);
  },
  async langchain() {
    const { ChatPromptTemplate } = await import('@langchain/core/prompts');
    const prompt = ChatPromptTemplate.fromMessages(CHAT.map(([role, source]) => [role, toFString(source)]));
    const roles = { system: 'system', human: 'user', ai: 'assistant' };
    return {
      run: (values) => prompt.formatMessages(values),
      normalize: (messages) => messages.map(({ type, content }) => ({ role: roles[type], content })),
    };
  },
  async langfuse() {
    const turns = CHAT.map(([role, content]) => ({ role, content }));
    const prompt = await langfusePrompt('chat', turns);
    return (values) => prompt.compile(values);
  },
  async handlebars() {
    const compile = await compilers.handlebars();
    const turns = CHAT.map(([role, source]) => ({ role, render: compile(source) }));
    return (values) => turns.map(({ role, render }) => ({ role, content: render(values) }));
  },
  dotprompt: async () => ({
    run: await dotprompt(
      CHAT.map(([role, text]) => `{{role "${role.replace('assistant', 'model')}"}}${text}`).join(''),
    ),
    normalize: (messages) =>
      messages.map(({ role, content }) => ({ role: role.replace('model', 'assistant'), content: content[0].text })),
  }),
};

export const rows = [
  {
    name: 'Render, 3 variables',
    input: valuesFor(names(3)),
    contenders: {
      ...textContenders(SHORT),
      limit: () => (values) =>
        `You are a ${values.field0} who answers questions on ${values.field1} in a ${values.field2} tone.`,
    },
    targets: { dotprompt: 2, fastest: 2 },
  },
  {
    name: 'Render, 4 KB, 12 variables',
    input: valuesFor(names(12)),
    contenders: textContenders(LONG),
    targets: { dotprompt: 2, handlebars: 1.3 },
  },
  {
    name: 'Render, chat of 30 messages',
    input: valuesFor(names(6)),
    contenders: chatContenders,
    targets: { dotprompt: 2, langchain: 20 },
    headline: true,
  },
  {
    name: 'Render, loop over 50',
    input: (index) => ({
      question: `Question ${index}?`,
      docs: names(50).map((name) => ({ title: `Title of ${name}`, body: `Body of ${name} in set ${index}` })),
    }),
    contenders: textContenders(LOOP),
    targets: { dotprompt: 2 },
  },
  {
    name: 'Parse and first render, 4 KB',
    input: (index) => ({ source: `${index}. ${LONG}`, values: valuesFor(names(12))(index) }),
    contenders: withEach((compile) => (input) => compile(input.source)(input.values)),
    targets: { fastest: 10 },
  },
];
