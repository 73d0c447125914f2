import type { Operations } from '../operation.js';

export const keys = {
  create: {
    route: 'POST /keys',
    role: 'admin',
    summary: 'Make a key. Its secret is shown this once',
    input: (s) => ({
      name: s.keyName,
      role: s.role,
      /** The label that its calls are resolved with and recorded under. Default: the client's or the server's own. */
      environment: s.label.optional(),
      ...s.actor,
    }),
    output: (s) => s.NewKey,
  },
  list: {
    route: 'GET /keys',
    role: 'admin',
    summary: 'List keys, newest first, revoked ones included',
    input: (s) => s.pagingByNumber,
    output: (s) => s.page(s.AccessKey),
  },
  /** Takes an id or a name. Once this resolves, every server refuses the key and its sessions. */
  revoke: {
    route: 'POST /keys/revoke',
    role: 'admin',
    summary: 'Revoke a key, given by its id or name',
    args: ['id'],
    input: (s) => ({
      id: s.storedText,
      /** Revoke it even if it is the last admin key. */
      force: s.flag.optional(),
      ...s.actor,
    }),
    output: (s) => s.AccessKey,
  },
} as const satisfies Operations;

export const archive = {
  /** The store's text in pieces, from one snapshot. Read it to its end, or stop the iteration. */
  export: {
    route: 'GET /export',
    role: 'editor',
    summary: 'Download the whole store, without its keys',
    input: (s) => ({
      /** Also the runs, with their feedback, reviews, statistics, rollout evidence and evals. */
      runs: s.flag.default(false),
    }),
    output: (s) => s.text,
    stream: 'jsonl',
  },
  /** A row that the store holds with other content is a `ConflictError`. An export that is cut off is an `InputError`. */
  restore: {
    route: 'POST /restore',
    role: 'admin',
    summary: 'Restore an export, all or nothing and without overwriting',
    args: ['archive'],
    input: (s) => ({ archive: s.archiveText, dryRun: s.flag.default(false) }),
    output: (s) => s.RestoreReport,
    readsRuns: true,
    changesCatalog: true,
    logged: true,
    upload: 'archive',
  },
} as const satisfies Operations;

export const processes = {
  identify: {
    route: 'GET /identity',
    role: 'app',
    summary: "Read the store's id, which is the same at any address and with any key",
    input: () => ({}),
    output: (s) => s.object({ id: s.text }),
  },
  report: {
    route: 'POST /processes/report',
    role: 'app',
    summary: 'Say which catalog this process holds',
    input: (s) => s.processReport,
  },
  leave: {
    route: 'POST /processes/leave',
    role: 'app',
    summary: 'Take this process off the list. One that falls silent stays listed for ten minutes',
    args: ['id'],
    input: (s) => ({ id: s.processReport.id, key: s.processReport.key }),
  },
  /** In order of id, with the store's present revision. */
  list: {
    route: 'GET /processes',
    role: 'editor',
    summary: 'See which catalog each server and connected application holds',
    input: (s) => s.paging,
    output: (s) => s.page(s.ConnectedProcess).extend({ revision: s.number }),
  },
} as const satisfies Operations;
