import { promptTemplates } from './0001-prompt-templates.js';
import type { Migration } from './migration.js';

/** In the order that they run. A released migration never changes. */
export const MIGRATIONS: readonly Migration[] = [promptTemplates];
