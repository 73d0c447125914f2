export { EditAgentPage } from './edit-agent-page.js';
