import { PRODUCTION } from '../../catalog/index.js';
import { checkLabel } from '../../prompt/index.js';
import type { Operation, Operations } from '../operation.js';

type EditorRule = NonNullable<Operation['forEditor']>;

export const withoutForce: EditorRule = (fields, requireAdmin) => {
  if (fields.force) requireAdmin('force a save');
  return fields;
};

/** An editor's save, push or import changes nothing that is live, and overrides nothing. */
export const withoutRelease: EditorRule = (fields, requireAdmin) => {
  withoutForce(fields, requireAdmin);
  if (fields.label === PRODUCTION) requireAdmin('move production');
  if (fields.rollout) requireAdmin('start a rollout');
  if (fields.prune && fields.label == null) requireAdmin('retire prompts');
  return { ...fields, release: false };
};

/** A pull request's job asks what its release would do, and must not need a key that could make it. */
const withoutReleaseUnlessDryRun: EditorRule = (fields, requireAdmin) =>
  fields.dryRun === true && (fields.label === PRODUCTION || fields.rollout) && !fields.force
    ? fields
    : withoutRelease(fields, requireAdmin);

const exceptProduction: EditorRule = (fields, requireAdmin) => {
  if (checkLabel(fields.label ?? PRODUCTION) === PRODUCTION) requireAdmin('move production');
  return fields;
};

export const prompts = {
  /** Stores the next version, unless the newest one already has the same content. */
  save: {
    route: 'POST /prompts/save',
    role: 'editor',
    summary: 'Save the next version of a prompt',
    args: ['prompt'],
    input: (s) => ({
      prompt: s.draft,
      /** The newest version that the caller knows of, or 0 for none. Any other is a `ConflictError`. */
      expectedVersion: s.expectedVersion,
      /** Whether a first version is labelled `production`. Default true. */
      release: s.flag.default(true),
      /** Save although SQL seeded this name, or the safety check refuses it. */
      force: s.flag.optional(),
      ...s.authorship,
    }),
    output: (s) => s.SavedVersion,
    readsRuns: true,
    changesCatalog: true,
    forEditor: withoutRelease,
  },
  push: {
    route: 'POST /prompts/push',
    role: 'editor',
    summary: 'Save many prompts and agents and move their labels, all or nothing',
    args: ['batch'],
    input: (s) => ({
      batch: s.PushBatch,
      /** Give this label every pushed prompt and agent, with the safety check. Any but `production` leaves production alone. */
      label: s.label.optional(),
      /** False changes nothing live: `production` stays where it is, and agents are held back. Default true. */
      release: s.flag.default(true),
      /** Release each changed prompt as a rollout: `true`, or some of the options of `rollouts.start`. */
      rollout: s.pushRollout.optional(),
      /** False also releases what would end a running rollout or was rolled back. Default true. */
      hold: s.flag.default(true),
      /** Give the result, or the refusal, and change nothing. */
      dryRun: s.flag.default(false),
      /** Retire the prompts that `source` pushed before and that this batch lacks. */
      prune: s.flag.optional(),
      /** Names the set of files, so that several can share a store without pruning each other. */
      source: s.storedText.default(''),
      /** Override the safety check, and save names that SQL seeded. */
      force: s.flag.optional(),
      ...s.authorship,
    }),
    output: (s) => s.PushResult,
    readsRuns: true,
    changesCatalog: true,
    forEditor: withoutReleaseUnlessDryRun,
    maxBody: 'batch',
  },
  /** Points a label at a version, after the safety check. Moving `production` ends the prompt's rollout. */
  promote: {
    route: 'POST /prompts/promote',
    role: 'editor',
    summary: 'Point a label at a version. Only an admin moves production',
    args: ['name', 'version'],
    input: (s) => ({ ...s.promptVersion, ...s.labelMove, force: s.flag.optional(), ...s.authorship }),
    output: (s) => s.CheckedMove,
    readsRuns: true,
    changesCatalog: true,
    forEditor: exceptProduction,
  },
  /** What `promote` would do. Each of `risks` is a sentence; with any, `promote` needs `force`. */
  previewPromotion: {
    route: 'GET /prompts/preview-promotion',
    role: 'editor',
    summary: 'See what a promotion would do, and why it would be refused',
    args: ['name', 'version'],
    input: (s) => ({ ...s.promptVersion, label: s.labelMove.label }),
    output: (s) => s.MovePreview.extend({ risks: s.texts }),
    readsRuns: true,
  },
  /** Returns a label to where it was, further back each time, and at last removes it. For `production` it ends the rollout. */
  rollback: {
    route: 'POST /prompts/rollback',
    role: 'editor',
    summary: 'Return a label to where it was. Only an admin moves production',
    args: ['name'],
    input: (s) => ({ name: s.storedText, ...s.labelMove, ...s.authorship }),
    output: (s) => s.CheckedMove,
    readsRuns: true,
    changesCatalog: true,
    forEditor: exceptProduction,
  },
  /** What `rollback` would do. It throws what `rollback` would throw. */
  previewRollback: {
    route: 'GET /prompts/preview-rollback',
    role: 'editor',
    summary: 'See which version a rollback would return to',
    args: ['name'],
    input: (s) => ({ name: s.storedText, ...s.labelMove }),
    output: (s) => s.MovePreview,
    readsRuns: true,
  },
  /** Undoes what one push did to labels, activation and agents. Its versions stay. The rollback is a release too. */
  rollbackRelease: {
    route: 'POST /releases/rollback',
    role: 'admin',
    summary: 'Undo what one push did',
    args: ['id'],
    input: (s) => ({ id: s.storedText, force: s.flag.optional(), ...s.authorship }),
    output: (s) => s.PushResult.pick({ release: true, labels: true, safety: true }).extend({ agents: s.texts }),
    readsRuns: true,
    changesCatalog: true,
  },
  /** `version` is the partial's. Each prompt is the version that the label gives, else the live one. */
  includers: {
    route: 'GET /prompts/includers',
    role: 'editor',
    summary: 'List the prompts that include a partial, and see which hold an older text of it',
    args: ['name'],
    input: (s) => ({ name: s.storedText, label: s.labelMove.label }),
    output: (s) => s.object({ version: s.number.nullable(), prompts: s.array(s.Includer) }),
  },
  /** Each is saved again with nothing else changed, so a newer version of it stays unreleased. `rollbackRelease` undoes it. */
  updateIncluders: {
    route: 'POST /prompts/update-includers',
    role: 'editor',
    summary:
      "Give a partial's present text to the prompts that are behind, as one release. Only an admin moves production",
    args: ['name'],
    input: (s) => ({
      name: s.storedText,
      ...s.labelMove,
      /** Only these. One whose `version` is not the one that is served is a `ConflictError`. */
      prompts: s.listOf(s.fields({ name: s.storedText, version: s.expectedVersion }), 100_000).optional(),
      /** Give the result with the safety check's risks, and change nothing. */
      dryRun: s.flag.default(false),
      force: s.flag.optional(),
      ...s.authorship,
    }),
    output: (s) =>
      s.PushResult.pick({ release: true, labels: true, safety: true }).extend({
        held: s.array(s.object({ name: s.text, reason: s.text })),
      }),
    readsRuns: true,
    changesCatalog: true,
    forEditor: (fields, requireAdmin) => (fields.dryRun === true ? fields : exceptProduction(fields, requireAdmin)),
  },
  removeLabel: {
    route: 'POST /prompts/remove-label',
    role: 'editor',
    summary: 'Remove a label. Only an admin removes production',
    args: ['name', 'label'],
    input: (s) => ({ name: s.storedText, ...s.labelMove, label: s.label, force: s.flag.optional(), ...s.authorship }),
    output: (s) => s.CheckedMove,
    readsRuns: true,
    changesCatalog: true,
    forEditor: exceptProduction,
  },
  activate: {
    route: 'POST /prompts/activate',
    role: 'admin',
    summary: 'Let a version be used again',
    args: ['name', 'version'],
    input: (s) => ({ ...s.promptVersion, force: s.flag.optional(), ...s.authorship }),
    output: (s) => s.PromptVersion,
    readsRuns: true,
    changesCatalog: true,
  },
  /** Refuses a version that has a label or takes part in a rollout. */
  deactivate: {
    route: 'POST /prompts/deactivate',
    role: 'admin',
    summary: 'Keep a version from ever reaching a model',
    args: ['name', 'version'],
    input: (s) => ({ ...s.promptVersion, force: s.flag.optional(), ...s.authorship }),
    output: (s) => s.PromptVersion,
    readsRuns: true,
    changesCatalog: true,
  },
  get: {
    route: 'GET /prompts/get',
    role: 'app',
    summary: "Read a prompt's versions and labels",
    args: ['name'],
    input: (s) => ({ name: s.storedText }),
    output: (s) => s.PromptEntry,
  },
  /** `search` is words that the name must all contain, in any letter case. `folder` includes its subfolders. */
  list: {
    route: 'GET /prompts',
    role: 'app',
    summary: 'List prompts, in order of name',
    input: (s) => ({ search: s.optionalText, folder: s.optionalText, ...s.paging }),
    output: (s) => s.PromptPage,
  },
  log: {
    route: 'GET /log',
    role: 'editor',
    summary: 'Read the change log, newest first',
    input: (s) => ({ name: s.optionalText, agent: s.optionalText, release: s.optionalText, ...s.pagingByNumber }),
    output: (s) => s.page(s.LogEntry),
  },
  /** Asking again while a request is open gives the same request. */
  requestRelease: {
    route: 'POST /release-requests',
    role: 'editor',
    summary: 'Ask for a version to become production',
    args: ['name', 'version'],
    input: (s) => ({ ...s.promptVersion, ...s.authorship }),
    output: (s) => s.ReleaseRequest,
  },
  releaseRequests: {
    route: 'GET /release-requests',
    role: 'editor',
    summary: 'List requests for a release, newest first',
    input: (s) => ({ name: s.optionalText, state: s.ReleaseRequest.shape.state.optional(), ...s.pagingByNumber }),
    output: (s) => s.page(s.ReleaseRequest),
  },
  approveRelease: {
    route: 'POST /release-requests/approve',
    role: 'admin',
    summary: 'Promote a requested version, with the safety check',
    args: ['id'],
    input: (s) => ({ id: s.requestId, expectedVersion: s.expectedVersion, force: s.flag.optional(), ...s.authorship }),
    output: (s) => s.ReleaseRequest,
    readsRuns: true,
    changesCatalog: true,
  },
  declineRelease: {
    route: 'POST /release-requests/decline',
    role: 'admin',
    summary: 'Decline a request for a release',
    args: ['id'],
    input: (s) => ({ id: s.requestId, ...s.authorship }),
    output: (s) => s.ReleaseRequest,
  },
} as const satisfies Operations;

export const agents = {
  save: {
    route: 'POST /agents/save',
    role: 'admin',
    summary: 'Create an agent, or replace it whole',
    args: ['agent'],
    input: (s) => ({
      agent: s.agentDraft,
      /** Store it for this label alone. Default `production`. */
      label: s.label.optional(),
      expected: s.expectedAgent,
      force: s.flag.optional(),
      ...s.authorship,
    }),
    output: (s) => s.StoredAgent,
    readsRuns: true,
    changesCatalog: true,
  },
  /** What the safety check would find if `agent` were saved, or without it, if the agent were removed. */
  previewChange: {
    route: 'POST /agents/preview-change',
    role: 'editor',
    summary: 'See what saving or removing an agent would do to its callers',
    args: ['id'],
    input: (s) => ({ id: s.storedText, agent: s.agentDraft.optional(), label: s.label.optional() }),
    output: (s) => s.SafetyReport,
    readsRuns: true,
  },
  get: {
    route: 'GET /agents/get',
    role: 'app',
    summary: 'Read a stored agent',
    args: ['id'],
    input: (s) => ({
      id: s.storedText,
      /** The definition that this label gives: its own, else production's. */
      label: s.label.optional(),
    }),
    output: (s) => s.StoredAgent,
  },
  list: {
    route: 'GET /agents',
    role: 'app',
    summary: 'List stored agents, in order of id',
    input: (s) => ({
      /** The definitions that this label gives. `own` then has the ids of all that are not production's. */
      label: s.label.optional(),
      ...s.paging,
    }),
    output: (s) => s.page(s.StoredAgent).extend({ own: s.texts.optional() }),
  },
  remove: {
    route: 'POST /agents/remove',
    role: 'admin',
    summary: 'Remove a stored agent',
    args: ['id'],
    input: (s) => ({
      id: s.storedText,
      /** Remove only this label's own definition. Default `production`. */
      label: s.label.optional(),
      expected: s.expectedAgent,
      force: s.flag.optional(),
      ...s.authorship,
    }),
    readsRuns: true,
    changesCatalog: true,
  },
} as const satisfies Operations;
