import { z } from 'zod';
import { inputOf, loadSchemas, OPERATIONS, type Operation, type Schemas } from '../../contract/index.js';
import type { JsonObject } from '../../data/index.js';
import { VERSION } from '../version.js';

type JsonSchema = z.core.JSONSchema.BaseSchema;

const JSON_LINES = { 'application/jsonl': { schema: { type: 'string' } } };
const json = (schema: JsonSchema): object => ({ 'application/json': { schema } });

let document: JsonObject | undefined;

export async function openApiDocument(): Promise<JsonObject> {
  document ??= describeApi(await loadSchemas());
  return document;
}

function describeApi(s: Schemas): JsonObject {
  // Zod converts a registry's schemas together, and refers to one of them by its id wherever another uses it.
  const registry = z.registry<{ id: string }>();
  const named = Object.entries(s).filter(([name]) => /^[A-Z]/.test(name)) as [string, z.ZodType][];
  for (const [id, schema] of named) registry.add(schema, { id });
  for (const operation of OPERATIONS) {
    const input = z.strictObject(inputOf(operation, s).shape);
    registry.add(z.object({ input, output: operation.output?.(s) ?? z.null() }), { id: operation.route });
  }
  const uri = (id: string): string => `#/components/schemas/${id}`;
  const { schemas } = z.toJSONSchema(registry, { io: 'input', unrepresentable: 'any', uri });

  const paths: Record<string, object> = {};
  for (const operation of OPERATIONS) {
    const [method = '', path = ''] = operation.route.split(' ');
    const parts = schemas[operation.route]?.properties as Record<'input' | 'output', JsonSchema>;
    paths[`/api${path}`] = { ...paths[`/api${path}`], [method.toLowerCase()]: describeOperation(operation, parts) };
  }
  const components = named.map(([id]) => [id, { ...schemas[id], $id: undefined, $schema: undefined }]);
  return {
    openapi: '3.1.0',
    info: { title: 'Cuecard', version: VERSION },
    paths,
    security: [{ key: [] }],
    components: {
      schemas: Object.fromEntries(components),
      securitySchemes: { key: { type: 'http', scheme: 'bearer' } },
    },
  };
}

function describeOperation(operation: Operation, { input, output }: Record<'input' | 'output', JsonSchema>): object {
  const { route, role, summary, upload, stream } = operation;
  const isPost = route.startsWith('POST');
  const parameters = Object.entries(input.properties ?? {})
    .filter(([name]) => name !== upload)
    .map(([name, schema]) => ({ name, in: 'query', required: input.required?.includes(name) ?? false, schema }));
  const streams = { events: { 'text/event-stream': { schema: output } }, jsonl: JSON_LINES };
  const content = stream ? streams[stream] : json(output);
  return {
    operationId: route.toLowerCase().replace(/\W+(\w)/g, (_, initial: string) => initial.toUpperCase()),
    summary,
    tags: [route.split('/')[1]],
    'x-role': role,
    ...(role === 'anyone' ? { security: [] } : { description: `Needs at least the ${role} role.` }),
    ...((!isPost || upload) && { parameters }),
    ...(isPost && { requestBody: { required: true, content: upload ? JSON_LINES : json(input) } }),
    responses: {
      ...(operation.output ? { 200: { description: 'The result', content } } : { 204: { description: 'Done' } }),
      default: { description: 'A failure', content: json({ $ref: '#/components/schemas/Failure' }) },
    },
  };
}
