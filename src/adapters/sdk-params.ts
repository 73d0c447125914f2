// The requests that the converters write, as narrow as the official SDKs need them to be. Settings that a prompt
// stores are there too, under the provider's names.

type JsonSchemaObject = Record<string, unknown>;
type Detail = 'low' | 'high' | 'auto';
type TextPart = { type: 'text'; text: string };

/** A request for the OpenAI SDK's `chat.completions.create`. */
export interface OpenAiChatParams {
  model: string;
  messages: (
    | { role: 'system'; content: string }
    | { role: 'user'; content: string | ChatPart[] }
    | { role: 'assistant'; content: string; tool_calls?: ChatToolCall[] }
    | { role: 'tool'; content: string; tool_call_id: string }
  )[];
  tools?: { type: 'function'; function: OpenAiFunction }[];
  response_format?: { type: 'json_schema'; json_schema: OpenAiFormat };
}

type ChatPart =
  | TextPart
  | { type: 'image_url'; image_url: { url: string; detail?: Detail } }
  | { type: 'file'; file: { file_id?: string; filename?: string; file_data?: string } };
type ChatToolCall = { id: string; type: 'function'; function: { name: string; arguments: string } };
type OpenAiFunction = { name: string; description?: string; parameters: JsonSchemaObject; strict: boolean };
type OpenAiFormat = { name: string; strict: boolean; schema: JsonSchemaObject };

/** A request for the OpenAI SDK's `responses.create`. */
export interface OpenAiResponsesParams {
  model: string;
  input: (
    | { role: 'system' | 'user' | 'assistant'; content: string | ResponsesPart[] }
    | { type: 'function_call'; call_id: string; name: string; arguments: string }
    | { type: 'function_call_output'; call_id: string; output: string }
  )[];
  tools?: ({ type: 'function' } & OpenAiFunction)[];
  text?: { format?: { type: 'json_schema' } & OpenAiFormat };
}

type ResponsesPart =
  | { type: 'input_text'; text: string }
  | { type: 'input_image'; detail: Detail; image_url?: string; file_id?: string }
  | { type: 'input_file'; filename?: string; file_data?: string; file_id?: string; file_url?: string };

/** A request for the Anthropic SDK's `messages.create`. */
export interface AnthropicParams {
  model: string;
  max_tokens: number;
  system?: TextPart[];
  messages: { role: 'user' | 'assistant'; content: AnthropicBlock[] }[];
  tools?: { name: string; description?: string; input_schema: { type: 'object'; [keyword: string]: unknown } }[];
  output_config?: { format?: { type: 'json_schema'; schema: JsonSchemaObject } };
}

type AnthropicSource<MediaType> =
  | { type: 'url'; url: string }
  | { type: 'file'; file_id: string }
  | { type: 'base64'; media_type: MediaType; data: string };

type AnthropicBlock =
  | TextPart
  | { type: 'image'; source: AnthropicSource<'image/jpeg' | 'image/png' | 'image/gif' | 'image/webp'> }
  | { type: 'document'; source: AnthropicSource<'application/pdf'> }
  | { type: 'tool_use'; id: string; name: string; input: unknown }
  | { type: 'tool_result'; tool_use_id: string; content: string; is_error?: boolean };
