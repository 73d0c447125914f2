import { z } from 'zod';
import { PRODUCTION } from '../../catalog/index.js';
import { checkLabel } from '../../prompt/index.js';
import { type AccessKey, ENDPOINTS } from '../../store/index.js';
import { requireRole } from '../access/index.js';
import { type Fields, type Route, storeRoute } from './route.js';
import {
  flag,
  LabelChange,
  maybeFlag,
  maybeNumber,
  maybeText,
  named,
  note,
  number,
  page,
  paging,
  selector,
  text,
  textOrNull,
  texts,
} from './shapes/index.js';

const state = z.enum(['open', 'approved', 'declined']);

const ReleaseRequest = named(
  'ReleaseRequest',
  z.object({
    id: text,
    name: text,
    version: number,
    state,
    requestedAt: text,
    requestedBy: text,
    decidedAt: maybeText,
    decidedBy: maybeText,
    decisionNote: maybeText,
    ...note,
  }),
);

const move = { name: text, label: maybeText, expectedVersion: maybeNumber, ...note };

function besideProduction(fields: Fields, caller: AccessKey): Fields {
  if (checkLabel(fields.label ?? PRODUCTION) === PRODUCTION) requireRole(caller, 'admin', 'move production');
  return fields;
}

export const releaseRoutes: Route[] = [
  storeRoute(ENDPOINTS.prompts.promote, {
    role: 'editor',
    summary: 'Point a label at a version. Only an admin moves production',
    input: z.object({ ...move, version: selector, force: maybeFlag }),
    output: LabelChange,
    operation: ({ prompts }) => prompts.promote,
    forEditor: besideProduction,
  }),
  storeRoute(ENDPOINTS.prompts.previewPromotion, {
    role: 'editor',
    summary: 'See what a promotion would do, and why it would be refused',
    input: z.object({ name: text, version: selector, label: maybeText }),
    output: LabelChange.extend({ risks: texts, endsRollout: flag }),
    operation: ({ prompts }) => prompts.previewPromotion,
  }),
  storeRoute(ENDPOINTS.prompts.rollback, {
    role: 'editor',
    summary: 'Return a label to where it was. Only an admin moves production',
    input: z.object(move),
    output: LabelChange,
    operation: ({ prompts }) => prompts.rollback,
    forEditor: besideProduction,
  }),
  storeRoute(ENDPOINTS.prompts.previewRollback, {
    role: 'editor',
    summary: 'See which version a rollback would return to',
    input: z.object({ name: text, label: maybeText, expectedVersion: maybeNumber }),
    output: LabelChange.extend({ endsRollout: flag }),
    operation: ({ prompts }) => prompts.previewRollback,
  }),
  storeRoute(ENDPOINTS.prompts.removeLabel, {
    role: 'editor',
    summary: 'Remove a label. Only an admin removes production',
    input: z.object({ ...move, label: text }),
    output: LabelChange,
    operation: ({ prompts }) => prompts.removeLabel,
    forEditor: besideProduction,
  }),
  storeRoute(ENDPOINTS.prompts.rollbackRelease, {
    role: 'admin',
    summary: 'Undo what one push did',
    input: z.object({ id: text, force: maybeFlag, ...note }),
    output: z.object({ release: textOrNull, labels: z.array(LabelChange), agents: texts }),
    operation: ({ prompts }) => prompts.rollbackRelease,
  }),
  storeRoute(ENDPOINTS.prompts.releaseRequests, {
    role: 'editor',
    summary: 'List requests for a release, newest first',
    input: z.object({ name: maybeText, state: state.optional(), ...paging }),
    output: page(ReleaseRequest),
    operation: ({ prompts }) => prompts.releaseRequests,
  }),
  storeRoute(ENDPOINTS.prompts.requestRelease, {
    role: 'editor',
    summary: 'Ask for a version to become production',
    input: z.object({ name: text, version: selector, ...note }),
    output: ReleaseRequest,
    operation: ({ prompts }) => prompts.requestRelease,
  }),
  storeRoute(ENDPOINTS.prompts.approveRelease, {
    role: 'admin',
    summary: 'Promote a requested version',
    input: z.object({ id: text, expectedVersion: maybeNumber, force: maybeFlag, ...note }),
    output: ReleaseRequest,
    operation: ({ prompts }) => prompts.approveRelease,
  }),
  storeRoute(ENDPOINTS.prompts.declineRelease, {
    role: 'admin',
    summary: 'Decline a request for a release',
    input: z.object({ id: text, ...note }),
    output: ReleaseRequest,
    operation: ({ prompts }) => prompts.declineRelease,
  }),
];
