// Loaded into a process that does a job. As that ends, this tells the harness what it used.
import { readFileSync, writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) {
  process.on('exit', () => {
    const { user, system } = process.cpuUsage();
    // `resourceUsage().maxRSS` would start from the parent's.
    const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'));
    writeSync(3, JSON.stringify({ cpuMicros: user + system, megabytes: Math.round((kilobytes * 1024) / 1e6) }));
  });
}
