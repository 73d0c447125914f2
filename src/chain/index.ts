export { type AddedMessages, type AgentNode, type AgentNodeOptions, type AgentState, agentNode } from './agent-node.js';
export { type ChatModel, type ChatModelOptions, type ChatReply, chatModel } from './chat-model.js';
export { ListOutputParser } from './list-parser.js';
export { type OutputParser, OutputParserError, StringOutputParser } from './parser.js';
export { type ChainEngine, storedPrompt } from './stored-prompt.js';
export { JsonOutputParser, StructuredOutputParser } from './structured-parser.js';
