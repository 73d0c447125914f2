import { InputError } from '../../core/index.js';

/**
 * How one store method crosses the wire: as a flat object of its leading arguments, by name, and the fields of the
 * options that may follow them. A GET carries that in its query and a POST in its body. No name goes in a path, where
 * `..` and `%2F` would not survive proxies and URL parsers.
 */
export interface Endpoint {
  method: 'GET' | 'POST';
  /** Below `/api`. */
  path: string;
  names: readonly string[];
  /** The server adds the key's name to the options, as `actor`. */
  signed?: true;
}

const get = (path: string, ...names: string[]): Endpoint => ({ method: 'GET', path, names });
const post = (path: string, ...names: string[]): Endpoint => ({ method: 'POST', path, names });
const signed = (endpoint: Endpoint): Endpoint => ({ ...endpoint, signed: true });

/** Read by the server's routes, its OpenAPI document and the remote store alike. */
export const ENDPOINTS = {
  catalog: {
    changes: get('/catalog', 'since'),
    watch: get('/catalog/events'),
  },
  prompts: {
    list: get('/prompts'),
    get: get('/prompts/get', 'name'),
    save: signed(post('/prompts/save', 'prompt')),
    push: signed(post('/prompts/push', 'batch')),
    promote: signed(post('/prompts/promote', 'name', 'version')),
    previewPromotion: get('/prompts/preview-promotion', 'name', 'version'),
    rollback: signed(post('/prompts/rollback', 'name')),
    previewRollback: get('/prompts/preview-rollback', 'name'),
    removeLabel: signed(post('/prompts/remove-label', 'name', 'label')),
    activate: signed(post('/prompts/activate', 'name', 'version')),
    deactivate: signed(post('/prompts/deactivate', 'name', 'version')),
    rollbackRelease: signed(post('/releases/rollback', 'id')),
    releaseRequests: get('/release-requests'),
    requestRelease: signed(post('/release-requests', 'name', 'version')),
    approveRelease: signed(post('/release-requests/approve', 'id')),
    declineRelease: signed(post('/release-requests/decline', 'id')),
    log: get('/log'),
  },
  agents: {
    list: get('/agents'),
    get: get('/agents/get', 'id'),
    save: signed(post('/agents/save', 'agent')),
    remove: signed(post('/agents/remove', 'id')),
  },
  runs: {
    write: post('/runs', 'batch'),
    list: get('/runs'),
    get: get('/runs/get', 'id'),
    review: signed(post('/runs/review', 'id')),
    prune: post('/runs/prune'),
    erase: post('/runs/erase'),
    stats: get('/stats', 'name'),
    series: get('/stats/series', 'name'),
    health: post('/stats/health', 'names'),
  },
  rollouts: {
    list: get('/rollouts'),
    status: get('/rollouts/status', 'name'),
    start: signed(post('/rollouts/start', 'name')),
    share: signed(post('/rollouts/share', 'name', 'share')),
    stop: signed(post('/rollouts/stop', 'name')),
    decide: post('/rollouts/decide', 'names'),
  },
  evals: {
    list: get('/evals'),
    get: get('/evals/get', 'id'),
    rows: get('/evals/rows', 'id'),
    remove: post('/evals/remove', 'id'),
    addRows: post('/evals/rows', 'id', 'rows'),
    save: signed(post('/evals', 'report')),
    keepAnswers: post('/evals/answers', 'answers'),
    findAnswers: post('/evals/answers/find', 'keys'),
    dropAnswers: post('/evals/answers/drop', 'keys'),
  },
  archive: {
    export: get('/export'),
    restore: post('/restore'),
  },
  keys: {
    list: get('/keys'),
    create: signed(post('/keys')),
    revoke: signed(post('/keys/revoke', 'id')),
  },
  processes: {
    list: get('/processes'),
    report: post('/processes/report'),
    leave: post('/processes/leave', 'id'),
  },
} satisfies Record<string, Record<string, Endpoint>>;

export function toFields({ names }: Endpoint, args: readonly unknown[]): Record<string, unknown> {
  const options = args[names.length] === undefined ? {} : args[names.length];
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw new InputError('The options must be an object.');
  }
  return { ...options, ...Object.fromEntries(names.map((name, index) => [name, args[index]])) };
}

export function toArguments({ names }: Endpoint, fields: Record<string, unknown>): unknown[] {
  const options = Object.entries(fields).filter(([name]) => !names.includes(name));
  return [...names.map((name) => fields[name]), Object.fromEntries(options)];
}
