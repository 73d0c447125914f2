/** A response, item or conversation that a provider holds under the operator's account. */
export interface UpstreamId {
  id: string;
  /** The access key whose request created it. */
  keyId: string;
  /** Digests of the prompt turns that it already holds, separated by spaces. */
  turns: string;
  /** Epoch milliseconds. */
  expiresAt: number;
}

/** Who created what at a provider, so that keys which share its account cannot read each other's data. */
export interface UpstreamIds {
  /** Each id at most once. One that is known keeps its owner, and only that owner's write updates it. */
  write(ids: readonly UpstreamId[]): Promise<void>;
  /** Those of `ids` that are known, expired or not. */
  find(ids: readonly string[]): Promise<UpstreamId[]>;
  /** Deletes what expired before this time. */
  prune(before: number): Promise<void>;
}
