import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import {
  checkReviewPolicy,
  type FallbackPolicy,
  type ReviewPolicy,
  type RunLimits,
  type WaitUntil,
} from '../agent/index.js';
import { CuecardError, checkOptions, InputError, messageOf, refuseMisspelt } from '../core/index.js';
import { isRecord } from '../data/index.js';
import type { Scorer } from '../evals/index.js';
import type { ModelChoice, Prices, ProviderConfig } from '../model/index.js';
import { kindOf } from '../prompt/index.js';
import type { CaptureOptions } from '../record/index.js';
import type { WorkerLimits } from '../worker/index.js';

/** The options of `openCuecard`. */
export interface CuecardOptions extends CaptureOptions, RunLimits {
  /** The key for a Cuecard server. Default CUECARD_KEY. */
  key?: string | undefined;
  /** Preferred wherever the live version would be taken. Default CUECARD_LABEL. */
  label?: string;
  /** With `error`, an agent that no stored prompt serves fails instead of getting the generic prompt. */
  fallback?: FallbackPolicy;
  /** For calls whose agent and prompt name none. Default CUECARD_MODEL. */
  model?: ModelChoice;
  /** Keys and base URLs, over the providers' usual environment variables. */
  providers?: ProviderConfig;
  /** US dollars for a million tokens, by `provider/id`. Default: the JSON in CUECARD_PRICES. */
  prices?: Prices;
  /** For agents that have no policy of their own, stored ones included. */
  review?: ReviewPolicy;
  /** The functions of the stored scorers that have no judge, by name. `work` calls them. */
  scorers?: Readonly<Record<string, Scorer>>;
  /** The limits of `work`. */
  worker?: Partial<WorkerLimits>;
  /** Told of releases and decisions. Default CUECARD_WEBHOOK_URL and CUECARD_WEBHOOK_SECRET. */
  webhook?: { url: string; secret: string };
  /** Also upgrade a Postgres store that is older than this program. */
  migrate?: boolean;
  /** Where runs wait while a store is unreachable, and a server's catalog is kept. Default CUECARD_CACHE_DIR, else the user's cache. */
  cacheDir?: string;
  /** For a process that may be frozen between calls: use no listener, timer or disk. */
  serverless?: boolean;
  /** With `serverless`: the platform's way to finish work after the response. Without it, a call waits for its writes. */
  waitUntil?: WaitUntil;
  /** With `serverless`: a call checks the store first if the last check is older than this. Default 1,000. */
  maxAgeMs?: number;
  /**
   * Puts input, variables, output and error text on spans, as far as `capture` and `redact` allow.
   * Default: off, unless OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT asks for it.
   */
  traceContent?: boolean;
  /** Told of faults that no caller is waiting for. By default they are process warnings, each kind once a minute. */
  onError?: (error: Error) => void;
}

export interface EngineSettings extends Omit<CuecardOptions, 'onError'> {
  url: string;
  worker: WorkerLimits;
  /** This store's own folder on disk, unless it may have none. */
  folder?: string;
  onError(error: unknown): void;
}

/** The options with the environment's defaults filled in. */
export function readEngineSettings(given: string | undefined, options: CuecardOptions): EngineSettings {
  const env = (name: string): string | undefined => process.env[`CUECARD_${name}`] || undefined;
  // A server adds its own options to these.
  refuseMisspelt(options, 'an engine', OPTIONS);
  checkReviewPolicy(options.review);
  const url = given ?? env('URL') ?? 'cuecard.db';
  const key = options.key ?? env('KEY');
  // A server sends its own webhook, and its clients often share its environment.
  const hookUrl = /^https?:/i.test(url) ? undefined : env('WEBHOOK_URL');
  if (options.fallback !== undefined && options.fallback !== 'generic' && options.fallback !== 'error') {
    throw new InputError(`\`fallback\` must be 'generic' or 'error', not ${JSON.stringify(options.fallback)}.`);
  }
  if (options.maxAgeMs !== undefined && !(options.maxAgeMs >= 0)) {
    throw new InputError(`\`maxAgeMs\` must be a number of milliseconds, 0 or more, not ${options.maxAgeMs}.`);
  }
  for (const name of ['redact', 'onError', 'waitUntil'] as const) {
    if (options[name] && typeof options[name] !== 'function') {
      throw new InputError(`\`${name}\` must be a function, not ${kindOf(options[name])}.`);
    }
  }
  const { scorers = {} } = options;
  if (!isRecord(scorers) || Object.values(scorers).some((scorer) => typeof scorer !== 'function')) {
    throw new InputError('`scorers` must give a function for each name, as in { correct: ({ output }) => 1 }.');
  }
  return {
    ...options,
    url,
    key,
    label: options.label ?? env('LABEL'),
    model: options.model ?? env('MODEL'),
    capture: options.capture ?? (env('CAPTURE') as CaptureOptions['capture']),
    traceContent:
      options.traceContent ??
      /^(true|span_only|span_and_event)$/i.test(process.env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? ''),
    worker: readWorkerLimits(options.worker),
    prices: options.prices ?? readPrices(env('PRICES')),
    webhook: options.webhook ?? (hookUrl ? { url: hookUrl, secret: env('WEBHOOK_SECRET') ?? '' } : undefined),
    folder: options.serverless ? undefined : folderFor(String(url), key, options.cacheDir ?? env('CACHE_DIR')),
    onError: guarded(options.onError ?? warnOncePerMinute()),
  };
}

export const OPTIONS = [
  ...['key', 'label', 'fallback', 'model', 'providers', 'prices', 'review', 'scorers', 'worker', 'webhook', 'migrate'],
  ...['cacheDir', 'serverless', 'waitUntil', 'maxAgeMs', 'traceContent', 'onError', 'capture', 'redact'],
  ...['maxReasks', 'prose', 'maxToolRounds', 'timeoutMs', 'maxRetries'],
] as const;

function readWorkerLimits(given: Partial<WorkerLimits> = {}): WorkerLimits {
  checkOptions(given, '`worker`', ['concurrency', 'leaseMs', 'dailyCalls']);
  const { concurrency = 4, leaseMs = 15_000, dailyCalls = Number(process.env.CUECARD_DAILY_CALLS || 10_000) } = given;
  const ranges = [
    ['`worker.concurrency`', concurrency, 1, 256],
    ['`worker.leaseMs`', leaseMs, 100, 3_600_000],
    ['`worker.dailyCalls` (CUECARD_DAILY_CALLS)', dailyCalls, 0, 1_000_000_000],
  ] as const;
  for (const [name, value, least, most] of ranges) {
    if (Number.isInteger(value) && value >= least && value <= most) continue;
    throw new InputError(`${name} must be a whole number from ${least} to ${most}, not ${value}.`);
  }
  return { concurrency, leaseMs, dailyCalls };
}

function readPrices(json: string | undefined): Prices | undefined {
  try {
    return json && JSON.parse(json);
  } catch (cause) {
    throw new InputError(`CUECARD_PRICES is not JSON: ${messageOf(cause)}`, { cause });
  }
}

/** A SQLite file keeps its folder beside it, so that whoever opens the file next finds what waits there. */
function folderFor(url: string, key: string | undefined, cacheDir: string | undefined): string | undefined {
  if (url === ':memory:') return undefined;
  if (!url.includes('://') && !cacheDir) return `${resolve(url)}-spool`;
  const root = cacheDir ?? join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'cuecard');
  return resolve(root, createHash('sha256').update(identityOf(url, key)).digest('hex').slice(0, 32));
}

/** What tells one store from another. A new Postgres password does not, and the driver's environment variables do. */
function identityOf(url: string, key = ''): string {
  if (!url.includes('://')) return resolve(url);
  if (!/^postgres/i.test(url)) return `${url}\n${key}`;
  const defaults = ['PGHOST', 'PGPORT', 'PGDATABASE', 'PGUSER', 'PGOPTIONS'].map((name) => process.env[name]);
  return [url.replace(/(\/\/[^:/@]*):[^/]*@/, '$1@'), ...defaults].join('\n');
}

/** The handler runs inside background work, which a throw would bring down. */
function guarded(handler: (error: Error) => void): (error: unknown) => void {
  return (error) => {
    try {
      handler(error instanceof Error ? error : new Error(String(error)));
    } catch (thrown) {
      process.emitWarning(`The onError handler threw: ${messageOf(thrown)}`, 'CuecardWarning');
    }
  };
}

function warnOncePerMinute(): (error: Error) => void {
  const lastWarned = new Map<string, number>();
  return (error) => {
    const kind = error instanceof CuecardError ? error.code : error.name;
    if (Date.now() - (lastWarned.get(kind) ?? 0) < 60_000) return;
    lastWarned.set(kind, Date.now());
    process.emitWarning(error.message, 'CuecardWarning');
  };
}
