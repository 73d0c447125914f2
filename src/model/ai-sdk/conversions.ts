// For an adapter that has an AI SDK call in hand already, and adds to it.
export { identityOf, targetOf } from './adapter.js';
export { anthropicEffort } from './family.js';
export { readStream } from './read-stream.js';
export { toCall } from './to-call.js';
export { toMessage } from './to-prompt.js';
export { toReply } from './to-reply.js';
export { toTool } from './to-tool.js';
