import { z } from 'zod';
import { ENDPOINTS } from '../../store/index.js';
import { type Route, storeRoute } from './route.js';
import { AgentDraft, note, page, paging, StoredAgent, text } from './shapes/index.js';

export const agentRoutes: Route[] = [
  storeRoute(ENDPOINTS.agents.list, {
    role: 'app',
    summary: 'List stored agents, in order of id',
    input: z.object(paging),
    output: page(StoredAgent),
    operation: ({ agents }) => agents.list,
  }),
  storeRoute(ENDPOINTS.agents.get, {
    role: 'app',
    summary: 'Read a stored agent',
    input: z.object({ id: text }),
    output: StoredAgent,
    operation: ({ agents }) => agents.get,
  }),
  storeRoute(ENDPOINTS.agents.save, {
    role: 'admin',
    summary: 'Create an agent, or replace it whole',
    input: z.object({ agent: AgentDraft, ...note }),
    output: StoredAgent,
    operation: ({ agents }) => agents.save,
  }),
  storeRoute(ENDPOINTS.agents.remove, {
    role: 'admin',
    summary: 'Remove a stored agent',
    input: z.object({ id: text, ...note }),
    operation: ({ agents }) => agents.remove,
  }),
];
