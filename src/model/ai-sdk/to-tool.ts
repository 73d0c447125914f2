import type { JSONSchema7, LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { type JsonObject, objectOf } from '../../data/index.js';
import type { ToolDefinition } from '../model.js';
import type { Family } from './family.js';

const SCALARS: readonly unknown[] = ['string', 'number', 'integer', 'boolean'];

/** A tool in a form that the provider takes. What its schema cannot say there, its description says instead. */
export function toTool({ name, description, parameters }: ToolDefinition, family: Family): LanguageModelV3FunctionTool {
  const tool: LanguageModelV3FunctionTool = {
    type: 'function',
    name,
    description,
    inputSchema: parameters as JSONSchema7,
  };
  if (family.name === 'custom') return tool;

  const native = family.name === 'openai' || family.name === 'google' ? family.adaptSchema?.(parameters) : undefined;
  if (family.name === 'openai') tool.strict = native !== undefined;
  if (native) return { ...tool, inputSchema: native.schema };

  // Outside strict mode, all but Gemini take any JSON Schema whose root is a plain object.
  const { anyOf, oneOf, allOf, ...root } = objectOf(parameters);
  const outlined = family.name === 'google' && root.properties !== undefined;
  tool.inputSchema = { type: 'object', properties: {}, ...(outlined ? outline(root) : root) };
  if (outlined || anyOf || oneOf || allOf) {
    tool.description =
      `${description ?? ''}\n\nThe arguments follow this JSON Schema: ${JSON.stringify(parameters)}`.trim();
  }
  return tool;
}

/** Only the names of the properties, and the types of the simple ones. */
function outline({ properties }: JsonObject): JsonObject {
  const outlines = Object.entries(objectOf(properties)).map(([name, property]) => {
    const { type } = objectOf(property);
    return [name, SCALARS.includes(type) ? { type } : { description: "See the tool's description." }];
  });
  return { properties: Object.fromEntries(outlines) };
}
