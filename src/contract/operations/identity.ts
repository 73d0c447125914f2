import type { Operations } from '../operation.js';

export const identity = {
  identify: {
    route: 'GET /identity',
    role: 'app',
    summary: "Read the store's id, which is the same at any address and with any key",
    input: () => ({}),
    output: (s) => s.object({ id: s.text }),
  },
} as const satisfies Operations;
