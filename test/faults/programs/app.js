// An application with Cuecard in it, which may also be a server.
import { createHook } from 'node:async_hooks';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { openCuecard } from 'cuecard';
import { cpuMs, describe, note, offer } from './actions.js';

const MAX_CALLS = 100_000;
const TICK_MS = 100;

let cuecard;
let server;
let traffic;
/** Error code to the number of times that `onError` heard it. */
const reported = {};
const resources = { Timeout: new Set(), TCPWRAP: new Set() };

// A clock that slips as the engine's timers do when the machine is busy.
let clockMs = 0;
setInterval(() => (clockMs += TICK_MS), TICK_MS);

const run = (input, options) => cuecard.run({ prompt: { id: 'greeter' } }, input, options);

async function callUntil(signal) {
  for (let calls = 0; calls < MAX_CALLS && !signal.aborted; calls++) {
    const outcome = await run(`Call ${calls}`).then(
      ({ id, prompt }) => ({ id, version: prompt.version }),
      (error) => ({ error: describe(error) }),
    );
    note({ ...outcome, clockMs });
    await sleep(5);
  }
}

offer({
  async open(url, options) {
    const onError = ({ code }) => (reported[code] = (reported[code] ?? 0) + 1);
    cuecard = await openCuecard(url, { ...options, onError });
  },

  async serve(options) {
    const { startServer } = await import('cuecard/server');
    server = await startServer({ cuecard, logLevel: 'silent', ...options });
    return server.url;
  },

  async shutDown() {
    await server.close();
    await cuecard.close();
  },

  save: (draft) => cuecard.prompts.save(draft),
  flush: () => cuecard.flush({ timeoutMs: 120_000 }),
  run: async (input, options) => (await run(input, options)).id,
  recording: () => ({ ...cuecard.recording, reported }),

  async stream(input, options) {
    for await (const event of cuecard.stream({ prompt: { id: 'greeter' } }, input, options)) {
      if (event.type === 'done') return event.run.id;
    }
  },

  /** Calls one after another, as fast as they go, each with its own text of this length. */
  async burst(calls, length) {
    for (let call = 0; call < calls; call++) await run(Buffer.alloc(length, `${call} `).toString());
  },

  /** Steady calls, each of them noted. */
  startTraffic() {
    const controller = new AbortController();
    traffic = { controller, ended: callUntil(controller.signal) };
  },

  stopTraffic() {
    traffic.controller.abort();
    return traffic.ended;
  },

  /** From now on `usage` counts timers and sockets, even those that do not hold the process. */
  countResources() {
    createHook({
      init: (id, type) => resources[type]?.add(id),
      destroy: (id) => resources.Timeout.delete(id) || resources.TCPWRAP.delete(id),
    }).enable();
  },

  cpuMs,

  async usage() {
    globalThis.gc();
    await nextTurn();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return {
      heldMb: Math.round((heapUsed + arrayBuffers) / 1e5) / 10,
      peakMb: Math.round(process.resourceUsage().maxRSS / 1e3),
      timers: resources.Timeout.size,
      sockets: resources.TCPWRAP.size,
    };
  },
});
