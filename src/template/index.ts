export type { CacheControl, MediaPart, Message, Part, Role, TextPart, ToolCall } from '../core/index.js';
export { CuecardError, InputError, LimitError } from '../core/index.js';
export { chain } from './chain.js';
export type { BatchOptions, Chain, Invocable, Pipe, Step, StepFunction, StepOptions } from './chain-types.js';
export {
  AIMessagePromptTemplate,
  type ChatEntry,
  ChatPromptTemplate,
  HumanMessagePromptTemplate,
  MessagesPlaceholder,
  SystemMessagePromptTemplate,
} from './chat-prompt.js';
export { compileTemplate, type Template, type TemplateOptions } from './compile.js';
export { MissingVariablesError, TEMPLATE_LIMITS, TemplateSyntaxError } from './errors.js';
export { FewShotChatMessagePromptTemplate, FewShotPromptTemplate } from './few-shot.js';
export { inspectTemplate, type PartialUse, type TemplateFacts, type VariableUse } from './inspect.js';
export {
  AIMessage,
  type BaseMessage,
  HumanMessage,
  type PromptValue,
  SystemMessage,
  ToolMessage,
  toMessages,
} from './messages.js';
export { parseTemplate } from './parse.js';
export { escapeText, printTemplate } from './print.js';
export type { BasePromptTemplate } from './prompt.js';
export {
  RunnableLambda,
  RunnableParallel,
  RunnableParallel as RunnableMap,
  RunnablePassthrough,
  RunnableSequence,
} from './runnables.js';
export type {
  BlockNode,
  Expression,
  HelperNode,
  Literal,
  PartialNode,
  Path,
  Position,
  TemplateFormat,
  TemplateNode,
  TextNode,
  ValueNode,
} from './syntax.js';
export { type PromptOptions, PromptTemplate } from './text-prompt.js';
export {
  checkVariables,
  type MediaValue,
  mediaValue,
  type Values,
  type VariableDeclaration,
  type VariableDeclarations,
} from './values.js';
export type { NamesIn, ValuesFor } from './variable-names.js';
