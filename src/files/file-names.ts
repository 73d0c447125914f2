import { createHash } from 'node:crypto';

const MAX_PART_BYTES = 200;
const PORTABLE_PART = /^[\p{L}\p{N}_][\p{L}\p{N}\p{M} ._+,()=&#'-]*(?<![. ])$/u;
/** Windows devices, what a walk leaves out, and what could pass for one of our files. */
const RESERVED_PART = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)|^node_modules$|\.(prompt|ya?ml)$/i;

/**
 * Hands out paths below a folder, with `/` between their parts. A name gets `NAME.prompt` if every file system would
 * give that back unchanged and nothing else has it. Any other gets a plain name that cannot leave the folder.
 */
export function fileNamer(existing: Iterable<string>): (name: string) => string {
  // Many file systems ignore letter case, so each file and folder is claimed in lower case.
  const claimed = new Map<string, string>();
  const claim = (path: string): string => {
    for (const step of stepsTo(path)) claimed.set(step.toLowerCase(), step);
    return path;
  };
  for (const path of existing) claim(path);

  return (name) => {
    const path = `${name}.prompt`;
    const isFree =
      !claimed.has(path.toLowerCase()) &&
      stepsTo(path).every((step) => (claimed.get(step.toLowerCase()) ?? step) === step);
    if (isFree && isPortable(name)) return claim(path);
    const words = name.match(/[a-z\d]+/gi)?.join('-') ?? 'prompt';
    const digest = createHash('sha256').update(name).digest('hex').slice(0, 12);
    return claim(`${words.slice(0, 60)}~${digest}.prompt`);
  };
}

function isPortable(name: string): boolean {
  const fits = (part: string): boolean =>
    PORTABLE_PART.test(part) && !RESERVED_PART.test(part) && Buffer.byteLength(part) <= MAX_PART_BYTES;
  return name === name.normalize() && name.split('/').every(fits);
}

/** `a`, `a/b` and `a/b/c` for `a/b/c`. */
function stepsTo(path: string): string[] {
  return path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'));
}
