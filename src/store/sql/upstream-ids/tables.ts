export interface UpstreamIdTables {
  cuecard_upstream_ids: { id: string; key_id: string; turns: string; expires_at: number };
}
