import { liveVersion, numberedVersion, PRODUCTION, type PromptEntry, versionAt } from '../../../catalog/index.js';
import { type PartialLookup, type PromptContent, partialNames, pinPartials } from '../../../prompt/index.js';
import { readEntries } from '../entries.js';
import type { Queries } from '../query-builder.js';
import { about, type Submission } from './batch.js';

/** Pins a submission's partials, given the numbers that the batch's own versions have been given so far. */
export type Pin = (submission: Submission, numbers?: ReadonlyMap<Submission, number>) => PromptContent;

/** A partial comes from the batch if it is there, and else is the stored version that `label` gives, or the live one. */
export async function preparePinning(
  tx: Queries,
  submissions: readonly Submission[],
  { entries, label = PRODUCTION }: { entries: ReadonlyMap<string, PromptEntry>; label?: string },
): Promise<Pin> {
  const inBatch = suppliers(submissions);
  const stored = new Map<string, ReturnType<PartialLookup>>();
  let wanted = submissions.flatMap(({ content }) => partialNames(content));
  while (wanted.length > 0) {
    const names = wanted.filter((name) => !stored.has(name) && !inBatch.has(name));
    const found = await readEntries(tx, names);
    wanted = [...new Set(names)].flatMap((name) => {
      const entry = found.get(name);
      const version = entry && (versionAt(entry, label) ?? liveVersion(entry));
      stored.set(name, version?.active ? version : undefined);
      return version?.active ? about(`The partial "${name}"`, () => partialNames(version)) : [];
    });
  }

  return (submission, numbers) => {
    const { name, content, keepPartials, version } = submission;
    const lookup: PartialLookup = (partial) => {
      const supplier = inBatch.get(partial);
      if (!supplier) return stored.get(partial);
      return { name: partial, version: numbers?.get(supplier) ?? 0, template: supplier.content.template };
    };
    // A version that is imported again is compared as it was pinned the first time, whatever is live now.
    const entry = entries.get(name);
    const earlier = entry && !keepPartials ? numberedVersion(entry, version)?.partials : undefined;
    return about(`"${name}"`, () =>
      pinPartials(earlier ? { ...content, partials: earlier } : content, lookup, {
        name,
        keep: keepPartials || !!earlier,
      }),
    );
  };
}

/** For each name, the submission that stands for it: of imported versions, the `production` one or else the highest. */
export function suppliers(submissions: readonly Submission[]): Map<string, Submission> {
  const rank = ({ labels, version = 0 }: Submission): number => (labels?.includes(PRODUCTION) ? 2 ** 31 : version);
  return new Map(submissions.toSorted((a, b) => rank(a) - rank(b)).map((submission) => [submission.name, submission]));
}
