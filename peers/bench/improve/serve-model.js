// Serves the real model of the comparison until it is stopped, and prints the URL to give to `run.py --llama`.
import { startLlamaServer } from '../../../test/live/model/llama-server.js';

const { baseURL, close } = await startLlamaServer('360M', { quantisation: 'Q4_0' });
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, close);
console.log(baseURL);
