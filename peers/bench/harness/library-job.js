// The process of an application that does one job through the library.
import { openCuecard } from 'cuecard';

const [url, name, store, given] = process.argv.slice(2);
const { library } = (await import(url)).jobs.find((job) => job.name === name);
const cuecard = await openCuecard(store);
const start = performance.now();
const found = await library(cuecard, JSON.parse(given));
console.log(JSON.stringify({ found, ms: performance.now() - start }));
await cuecard.close();
