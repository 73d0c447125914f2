// node test/live/model/serve.js [SIZE]
// Serves SmolLM2 (135M, 360M or 1.7B) until Ctrl-C, for trying Cuecard by hand.
import { startLlamaServer } from './llama-server.js';

const { name, baseURL, close } = await startLlamaServer(process.argv[2] ?? '1.7B', { contextSize: 8192 });
process.once('SIGTERM', close);
console.log(`export CUECARD_COMPATIBLE_BASE_URL=${baseURL} CUECARD_MODEL=compatible/${name}`);
