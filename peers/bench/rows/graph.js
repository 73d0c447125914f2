// A chain of ten nodes, each of which appends one message and counts itself.
const NAMES = Array.from({ length: 10 }, (_, index) => `node${index}`);

const nodeFor = (name) => (state) => ({
  messages: [{ role: 'assistant', content: `${name} saw ${state.messages.length}` }],
  steps: state.steps + 1,
});

function chain(builder, { START, END }) {
  for (const name of NAMES) builder.addNode(name, nodeFor(name));
  for (const [index, to] of [...NAMES, END].entries()) builder.addEdge(NAMES[index - 1] ?? START, to);
  const graph = builder.compile();
  return (input) => graph.invoke(input);
}

export const rows = [
  {
    name: 'Graph of 10 nodes, message reducer',
    input: (index) => ({ messages: [{ role: 'user', content: `Question ${index}` }], steps: 0 }),
    contenders: {
      async cuecard() {
        const { append, replace, StateGraph, ...ends } = await import('cuecard/graph');
        return chain(new StateGraph({ messages: append(), steps: replace(0) }), ends);
      },
      async langgraph() {
        const { Annotation, StateGraph, ...ends } = await import('@langchain/langgraph');
        const messages = Annotation({ reducer: (current, added) => current.concat(added), default: () => [] });
        return chain(new StateGraph(Annotation.Root({ messages, steps: Annotation() })), ends);
      },
      limit() {
        const nodes = NAMES.map(nodeFor);
        return async (input) => {
          let state = input;
          for (const node of nodes) {
            const { messages, steps } = await node(state);
            state = { messages: state.messages.concat(messages), steps };
          }
          return state;
        };
      },
    },
    targets: { langgraph: 100 },
    headline: true,
  },
];
