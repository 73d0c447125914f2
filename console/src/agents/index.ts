export { AgentsPage } from './agents-page.js';
export { ChangeAgentDialog } from './change-dialog.js';
