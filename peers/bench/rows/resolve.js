// Resolving must not depend on how many prompts are stored. Every prompt here competes for the same agent type.
async function resolverOver(count) {
  const { agent, openCuecard } = await import('cuecard');
  const cuecard = await openCuecard(':memory:');
  const prompts = Array.from({ length: count }, (_, index) => ({
    name: `rubrics/${index}`,
    template: `You grade by rubric ${index}.`,
    bind: { agentType: 'evaluator', domain: `domain-${index}` },
  }));
  await cuecard.prompts.push({ prompts });
  const grader = agent({ name: 'Grader', type: 'evaluator' });
  return async (options) => (await cuecard.resolve(grader, options)).name;
}

export const rows = [
  {
    name: 'Resolve among 10,000 prompts',
    input: (index) => ({ domain: `domain-${index % 10}` }),
    contenders: { cuecard: () => resolverOver(10_000), 'cuecard among 10': () => resolverOver(10) },
    targets: { 'cuecard among 10': 0.8 },
  },
];
