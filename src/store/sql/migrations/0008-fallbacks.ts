import type { Migration } from './migration.js';

/** The models that failed before a run's own answered. Null, as on every earlier row, is an empty list. */
export const fallbacks: Migration = {
  name: '0008_fallbacks',
  statements: ({ dialect }) => [
    `alter table observability_events add column fallbacks ${dialect === 'postgres' ? 'json' : 'text'}`,
  ],
};
