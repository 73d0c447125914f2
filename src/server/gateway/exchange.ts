import type { JsonObject } from '../../data/index.js';
import type { JsonSchema } from '../../gate/index.js';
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
  /** Under a schema, none of the stream goes out before the gate has passed all of it. */
  holdsAll: boolean;
  readonly owner: Owner;
  chain?: Chain;

  runId?: string;
  version?: PromptVersion;
  /** The schema that applies, from the request, the agent or the prompt. */
  schema?: JsonSchema;
  /** The model's last reply, in the client's protocol. */
  reply?: JsonObject;
  /** The upstream's own error, if it refused the request. */
  rejection?: JsonObject;
  providerKey?: string;
}
