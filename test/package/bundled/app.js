// Needs all that Cuecard loads late: a driver, the schema checker, a pattern, and with SERVE the server.
import { agent, openCuecard } from 'cuecard';
import { scriptedModel } from 'cuecard/testing';

async function main() {
  const cuecard = await openCuecard();
  const greeter = agent({
    name: 'Greeter',
    model: scriptedModel(["Sure: {greeting: 'Hello, Ada'}"]),
    prompt: { id: 'greeter' },
    output: { type: 'object', properties: { greeting: { type: 'string', pattern: '^Hello' } } },
  });
  if (process.env.SERVE) {
    const { startServer } = await import('cuecard/server');
    await (await startServer({ cuecard, port: 0, logLevel: 'silent' })).close();
  }
  const { id, output } = await cuecard.run(greeter, 'Hi', { context: { name: 'Ada' } });
  // It is stopped as a container is, with its run still in the queue.
  setInterval(() => {}, 1000);
  process.stdout.write(JSON.stringify({ id, output }), () => process.kill(process.pid, 'SIGTERM'));
}

void main();
