export { PromptRoutes } from './prompt-routes.js';
