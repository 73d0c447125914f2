export type { MediaPart, Message, Part, Role, TextPart, ToolCall } from '../core/index.js';
export { CuecardError, InputError, LimitError } from '../core/index.js';
export {
  AIMessagePromptTemplate,
  type ChatEntry,
  ChatPromptTemplate,
  FewShotChatMessagePromptTemplate,
  HumanMessagePromptTemplate,
  MessagesPlaceholder,
  SystemMessagePromptTemplate,
} from './chat-prompt.js';
export { compileTemplate, type Template, type TemplateOptions } from './compile.js';
export { checkVariables, type VariableDeclaration, type VariableDeclarations } from './declarations.js';
export { MissingVariablesError, TEMPLATE_LIMITS, TemplateSyntaxError } from './errors.js';
export { inspectTemplate, type PartialUse, type TemplateFacts, type VariableUse } from './inspect.js';
export { AIMessage, type BaseMessage, HumanMessage, SystemMessage, ToolMessage } from './message-makers.js';
export { type PromptValue, toMessages } from './messages.js';
export { parseTemplate } from './parse.js';
export {
  type BatchOptions,
  type Chain,
  chain,
  type Invocable,
  type Pipe,
  type Step,
  type StepFunction,
  type StepOptions,
} from './pipeline.js';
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
export { FewShotPromptTemplate, type PromptOptions, PromptTemplate } from './text-prompt.js';
export { type MediaValue, mediaValue, type Values } from './values.js';
export type { NamesIn, ValuesFor } from './variable-names.js';
