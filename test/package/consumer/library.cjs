const { agent, openCuecard } = require('cuecard');

async function main() {
  const cuecard = await openCuecard(':memory:');
  const { outcome } = await cuecard.run(agent({ name: 'Greeter', model: 'simulated' }), 'Hi');
  await cuecard.close();
  console.log(outcome);
}

main();
