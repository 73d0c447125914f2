import { z } from 'zod';
import type { Cuecard } from '../../engine/index.js';
import { ENDPOINTS, type AccessKey as Key } from '../../store/index.js';
import { VERSION } from '../version.js';
import { type Route, route, storeRoute } from './route.js';
import { maybeText, named, nothing, page, paging, text } from './shapes/index.js';

const role = z.enum(['app', 'editor', 'admin']);

const AccessKey = named(
  'AccessKey',
  z.object({
    id: text,
    name: text,
    role,
    hint: text,
    createdAt: text,
    createdBy: text,
    revokedAt: maybeText,
    revokedBy: maybeText,
  }),
);

const Me = named('Me', z.object({ id: text, name: text, role, store: text, version: text, label: maybeText }));

function introduce({ id, name, role }: Key, { store, catalog }: Cuecard): z.infer<typeof Me> {
  return { id, name, role, store: store.kind, version: VERSION, label: catalog.label };
}

export const accessRoutes: Route[] = [
  route({
    method: 'POST',
    path: '/session',
    role: 'anyone',
    summary: "Trade a key, or a sign-in link's token, for a session cookie",
    signed: true,
    maxBody: 16 * 1024,
    input: z.strictObject({ key: z.string().trim().optional(), token: maybeText }),
    output: Me,
    handle: async (proof, { door, http, cuecard }) => introduce(await door.signIn(http, proof), cuecard),
  }),
  route({
    method: 'POST',
    path: '/session/end',
    role: 'anyone',
    summary: 'Sign out',
    maxBody: 1024,
    input: nothing,
    handle: (_, { door, http }) => door.signOut(http),
  }),
  route({
    method: 'GET',
    path: '/me',
    role: 'app',
    summary: "Read the caller's name and role",
    input: nothing,
    output: Me,
    handle: (_, { caller, cuecard }) => introduce(caller, cuecard),
  }),
  storeRoute(ENDPOINTS.keys.list, {
    role: 'admin',
    summary: 'List keys, newest first',
    input: z.object(paging),
    output: page(AccessKey),
    operation: ({ keys }) => keys.list,
  }),
  storeRoute(ENDPOINTS.keys.create, {
    role: 'admin',
    summary: 'Make a key. Its secret is shown this once',
    input: z.object({ name: text, role }),
    output: AccessKey.extend({ secret: text }),
    operation: ({ keys }) => keys.create,
  }),
  storeRoute(ENDPOINTS.keys.revoke, {
    role: 'admin',
    summary: 'Revoke a key, given by its id or name',
    input: z.object({ id: text }),
    output: AccessKey,
    operation: ({ keys }) => keys.revoke,
  }),
];
