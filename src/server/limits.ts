const MB = 1024 * 1024;

/** A server's limits on requests. Set any of them in `ServerOptions.limits`. */
export interface Limits {
  /** The largest request body, the gateway's included. */
  bodyBytes: number;
  /** The largest body of a push, an import or a batch of runs. */
  batchBytes: number;
  /** For one key on one server. */
  requestsPerSecond: number;
  /** How many different wrong keys one address may try in a minute. */
  failedSignIns: number;
  /** How long a closing server waits for requests in progress. */
  shutdownMs: number;
}

/** The limits that apply unless others are given. */
export const DEFAULT_LIMITS: Readonly<Limits> = {
  bodyBytes: 32 * MB,
  batchBytes: 128 * MB,
  requestsPerSecond: 50_000,
  failedSignIns: 20,
  shutdownMs: 25_000,
};
