import { toStoredAgent } from '../../prompt/index.js';
import type { EvalStore } from '../eval-store.js';
import type { KeyStore } from '../key-store.js';
import type { ProcessStore } from '../process-store.js';
import type { AgentStore, PromptStore } from '../prompt-store.js';
import type { RolloutStore } from '../rollout-store.js';
import type { RunStore } from '../run-store.js';
import type { Store, StoreOptions } from '../store.js';
import { Connection } from './connection.js';
import { ENDPOINTS, type Endpoint, toFields } from './endpoints.js';
import { plainBatch, plainDraft } from './plain-drafts.js';
import { createRemoteArchive } from './remote-archive.js';
import { createRemoteFeed } from './remote-feed.js';
import { sendRuns } from './send-runs.js';

/** A Cuecard server as a store. Nothing is sent until it is used, so it opens while the server is down. */
export function openRemoteStore(url: string, options: StoreOptions): Store {
  const connection = new Connection(url, options.key, options.serverless);

  function remote<Methods>(endpoints: Record<keyof Methods, Endpoint>): Methods {
    const methods = Object.entries<Endpoint>(endpoints).map(([name, endpoint]) => [
      name,
      async (...args: unknown[]) => connection.call(endpoint, toFields(endpoint, args)),
    ]);
    return Object.fromEntries(methods);
  }

  const feed = createRemoteFeed(connection, options);
  const prompts = remote<PromptStore>(ENDPOINTS.prompts);
  const agents = remote<AgentStore>(ENDPOINTS.agents);
  return {
    kind: 'remote',
    catalog: feed,
    prompts: {
      ...prompts,
      save: async (draft, options) => prompts.save(plainDraft(draft), options),
      push: async (batch, options) => prompts.push(plainBatch(batch), options),
    },
    agents: { ...agents, save: async (agent, options) => agents.save(toStoredAgent(agent), options) },
    runs: { ...remote<RunStore>(ENDPOINTS.runs), write: (batch) => sendRuns(connection, batch) },
    rollouts: remote<RolloutStore>(ENDPOINTS.rollouts),
    evals: remote<EvalStore>(ENDPOINTS.evals),
    archive: createRemoteArchive(connection),
    keys: remote<KeyStore>(ENDPOINTS.keys),
    processes: remote<ProcessStore>(ENDPOINTS.processes),
    close: () => feed.close().then(() => connection.close()),
  };
}
