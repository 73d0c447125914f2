import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useView } from '../browser/index.js';
import { Button, SelectField } from '../ui/index.js';
import { MOST_VERSIONS } from './metric-chart.js';

/** Of the versions that have runs: those that the address names, or else the live one and the newest. */
export function useChosenVersions(all: readonly number[], live: number | undefined): number[] {
  const [{ versions = '' }] = useView();
  const named = all.filter((version) => versions.split(',').includes(String(version)));
  const byWorth = (named.length > 0 ? named : all).toSorted((a, b) => Number(b === live) - Number(a === live) || b - a);
  return byWorth.slice(0, MOST_VERSIONS).sort((a, b) => a - b);
}

interface Props {
  all: readonly number[];
  chosen: readonly number[];
  live: number | undefined;
}

export function VersionChooser({ all, chosen, live }: Props): ReactNode {
  const [, setView] = useView();
  const choose = (versions: readonly number[]): void => setView({ versions: versions.join() });
  const nameOf = (version: number): string => `v${version}${version === live ? ' (live)' : ''}`;
  const others = all.filter((version) => !chosen.includes(version)).reverse();
  const isFull = chosen.length >= MOST_VERSIONS;
  if (all.length < 2) return null;
  return (
    <div className="row tight">
      {chosen.map((version) => (
        <Button
          key={version}
          icon={X}
          aria-label={`Leave out ${nameOf(version)}`}
          disabled={chosen.length === 1}
          onClick={({ detail }) => detail < 2 && choose(chosen.filter((other) => other !== version))}
        >
          {nameOf(version)}
        </Button>
      ))}
      {others.length > 0 && (
        <SelectField
          bare
          label="Add a version"
          value=""
          disabled={isFull}
          options={[
            ['', isFull ? `${others.length} more. Leave one out to add another` : 'Add a version…'],
            ...others.map((version) => [String(version), nameOf(version)] as const),
          ]}
          onChange={(version) => choose([...chosen, Number(version)])}
        />
      )}
    </div>
  );
}
