import type { Family } from './family.js';

/** What the conversions need to know of the model that they convert for. */
export interface Target {
  id: string;
  family: Family;
  /** It follows specification v4 rather than v3. */
  v4: boolean;
}
