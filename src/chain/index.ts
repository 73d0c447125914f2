export { type AddedMessages, type AgentNode, type AgentNodeOptions, type AgentState, agentNode } from './agent-node.js';
export { type ChatModel, type ChatReply, chatModel } from './chat-model.js';
export { ListOutputParser, MarkdownListOutputParser, NumberedListOutputParser } from './list-parser.js';
export {
  JsonOutputParser,
  type OutputParser,
  OutputParserError,
  StringOutputParser,
  StructuredOutputParser,
} from './parsers.js';
export { storedPrompt } from './stored-prompt.js';
