import { openCuecard } from 'cuecard';

let opening;

export async function POST(request) {
  opening ??= openCuecard();
  const cuecard = await opening;
  const prompt = { id: 'greeter', variables: await request.json() };
  const { id, messages, output } = await cuecard.run({ prompt }, 'Hi', { model: 'simulated' });
  return Response.json({ id, system: messages[0].content, output });
}
