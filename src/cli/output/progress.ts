import { whole } from '../../data/index.js';
import type { EvalProgress } from '../../evals/index.js';
import type { Terminal } from '../cli.js';

const WIDTH = 24;
const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** A line that redraws itself. It writes nothing unless the stream is a terminal. */
export function progressBar(stream: Terminal): { show(progress: EvalProgress): void; clear(): void } {
  let drawnAt = 0;
  return {
    show({ done, total, failed }) {
      if (!stream.isTTY || Date.now() - drawnAt < REDRAW_MS) return;
      drawnAt = Date.now();
      const bar = '█'.repeat(Math.floor((WIDTH * done) / total)).padEnd(WIDTH, '░');
      const line = `${bar} ${whole(done)} of ${whole(total)} calls${failed > 0 ? `, ${whole(failed)} failed` : ''}`;
      // A line that wraps could not be cleared.
      stream.write(CLEAR_LINE + line.slice(0, (stream.columns || 80) - 1));
    },
    clear() {
      if (drawnAt > 0) stream.write(CLEAR_LINE);
    },
  };
}
