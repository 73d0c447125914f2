import { InputError } from '../core/index.js';

/** The command line itself is wrong. The exit status is 2. */
export class UsageError extends InputError {
  override readonly name: string = 'UsageError';

  constructor(message: string) {
    super(message, { code: 'usage' });
  }
}
