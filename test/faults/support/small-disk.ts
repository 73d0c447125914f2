import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { folderWith } from '../../support/folder-with.js';

export interface SmallDisk {
  kind: 'tmpfs' | 'file-size limit';
  folder: string;
  /** Leaves this process no room to write. */
  fill(pid: number): void;
  makeRoom(pid: number): void;
}

/** A real file system that can fill up, where the tester may mount one. Else a limit on file size stands in for it. */
export function smallDisk(): SmallDisk | undefined {
  const folder = folderWith({});
  if (spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'tmpfs', folder]).status === 0) {
    onTestFinished(() => void execFileSync('umount', ['--lazy', folder]));
    return {
      kind: 'tmpfs',
      folder,
      fill: () => expect(() => writeFileSync(join(folder, 'filler'), Buffer.alloc(8 * 2 ** 20))).toThrow('ENOSPC'),
      makeRoom: () => execFileSync('mount', ['-o', 'remount,size=512m', folder]),
    };
  }
  if (spawnSync('prlimit', ['--version']).status !== 0) return undefined;
  const limit = (bytes: string) => (pid: number) => execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);
  return { kind: 'file-size limit', folder, fill: limit('0'), makeRoom: limit('unlimited') };
}
