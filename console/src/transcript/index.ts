export { Answer } from './answer.js';
export { Attempts, Repairs } from './attempts.js';
export { Messages, ToolCalls } from './messages.js';
export { Question } from './question.js';
