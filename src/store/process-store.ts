import type { Page, PageQuery } from './store.js';

/** How often a process says that it is still there. */
export const HEARTBEAT_MS = 15_000;

/** Which catalog each server, and each application that follows one, is serving from. */
export interface ProcessStore {
  report(report: ProcessReport): Promise<void>;
  /** For a process that ends in good order. One that falls silent stays listed for ten minutes. */
  leave(id: string, options?: Pick<ProcessReport, 'key'>): Promise<void>;
  /** In order of id. */
  list(query?: PageQuery): Promise<ProcessPage>;
}

export interface ProcessReport {
  id: string;
  host: string;
  pid: number;
  /** The revision of the catalog that it holds. */
  revision: number;
  /** The name of the key that a client came with, filled in by its server. */
  key?: string;
}

export interface ConnectedProcess extends ProcessReport {
  kind: 'server' | 'client';
  /** It holds the store's present revision. */
  current: boolean;
  /** It has not missed three heartbeats. */
  connected: boolean;
  /** ISO 8601. */
  startedAt: string;
  seenAt: string;
}

export interface ProcessPage extends Page<ConnectedProcess> {
  /** The store's present revision. */
  revision: number;
}
