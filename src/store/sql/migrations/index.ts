import { promptTemplates } from './0001-prompt-templates.js';
import { runs } from './0002-runs.js';
import { rollouts } from './0003-rollouts.js';
import { access } from './0004-access.js';
import { upstreamIds } from './0005-upstream-ids.js';
import { evals } from './0006-evals.js';
import { stamps } from './0007-stamps.js';
import { fallbacks } from './0008-fallbacks.js';
import { scopes } from './0009-scopes.js';
import { seededVersions } from './0010-seeded-versions.js';
import { rolloutEvidence } from './0011-rollout-evidence.js';
import { callers } from './0012-callers.js';
import { identity } from './0013-identity.js';
import { conversations } from './0014-conversations.js';
import { work } from './0015-work.js';
import { datasets } from './0016-datasets.js';
import { shadowPairs } from './0017-shadow-pairs.js';
import { costs } from './0018-costs.js';
import { totalsByContent } from './0019-totals-by-content.js';
import { erasures } from './0020-erasures.js';
import type { Migration } from './migration.js';

/** In the order that they run. A released migration never changes. */
export const MIGRATIONS: readonly Migration[] = [
  promptTemplates,
  runs,
  rollouts,
  access,
  upstreamIds,
  evals,
  stamps,
  fallbacks,
  scopes,
  seededVersions,
  rolloutEvidence,
  callers,
  identity,
  conversations,
  work,
  datasets,
  shadowPairs,
  costs,
  totalsByContent,
  erasures,
];
