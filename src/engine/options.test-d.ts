import { expectTypeOf } from 'vitest';
import type { CuecardOptions, OPTIONS } from './options.js';

// A new option that is not listed could be refused as a misspelling of another.
expectTypeOf<(typeof OPTIONS)[number]>().toEqualTypeOf<keyof CuecardOptions>();
