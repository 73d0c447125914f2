import { liveVersion, type PromptEntry } from '../catalog/index.js';
import type { FieldPath, PromptContent, PromptVersion, StoredAgent } from '../prompt/index.js';
import type { Position } from '../template/index.js';
import type { Place } from './problem.js';
import type { Scan } from './read.js';

/** A prompt to check: a file, or else the live version of a stored name. */
export interface Subject {
  name: string;
  content: PromptContent;
  /** Absent for a file. */
  stored?: PromptVersion;
  /** The template as its author sees it. */
  source: string;
  /** The place of a field, or of a position in `source`. */
  place(target: FieldPath | Position): Place;
}

export interface AgentSubject {
  agent: StoredAgent;
  place(field?: keyof StoredAgent): Place;
}

/** What the store would hold if the files were pushed and released. */
export interface World {
  prompts: ReadonlyMap<string, Subject>;
  agents: ReadonlyMap<string, AgentSubject>;
  /** Absent when no store was given, so that what the files lack may still exist. */
  entries?: readonly PromptEntry[];
}

export function worldOf(
  scan: Scan,
  entries: readonly PromptEntry[] | undefined,
  stored: readonly StoredAgent[],
): World {
  const prompts = new Map<string, Subject>();
  for (const entry of entries ?? []) {
    const live = liveVersion(entry);
    if (live?.active) prompts.set(entry.name, storedSubject(live));
  }
  for (const [name, { prompt, body, path, locate }] of scan.prompts) {
    prompts.set(name, { name, content: prompt, source: body, place: (at) => ({ path, prompt: name, ...locate(at) }) });
  }
  const agents = new Map<string, AgentSubject>([
    ...stored.map((agent) => [agent.id, { agent, place: () => ({ agent: agent.id }) }] as const),
    ...scan.agents,
  ]);
  return { prompts, agents, entries };
}

export function storedSubject(stored: PromptVersion): Subject {
  const { name, version, template } = stored;
  const prompt = `${name}@${version}`;
  const place = (at: FieldPath | Position): Place =>
    'line' in at ? { prompt, line: at.line, column: at.column } : { prompt };
  return { name, content: stored, stored, source: template, place };
}
