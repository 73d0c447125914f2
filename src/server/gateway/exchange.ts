import type { JsonObject } from '../../data/index.js';
import type { PromptVersion } from '../../prompt/index.js';
import type { Chain, Owner } from './owner.js';
import type { Asked, Protocol } from './protocol.js';

/** One request on its way through the runner. The adapter fills in what the runner's own result leaves out. */
export interface Exchange {
  readonly protocol: Protocol;
  readonly body: JsonObject;
  readonly asked: Asked;
  /** It names no prompt and no agent, so nothing is added to it. */
  readonly plain: boolean;
  /** The client wants text under a schema as it is written, and takes an error in place of any repair. */
  live: boolean;
  readonly owner: Owner;
  chain?: Chain;

  runId?: string;
  version?: PromptVersion;
  /** A schema applies, from the request, the agent or the prompt. */
  gated?: boolean;
  /** The model's last reply, in the client's protocol. */
  reply?: JsonObject;
  /** The upstream's own error, if it refused the request. */
  rejection?: JsonObject;
  providerKey?: string;
}
