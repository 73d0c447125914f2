import { z } from 'zod';
import { VERSION } from '../version.js';
import { type Route, route } from './route.js';
import { anyObject, flag, NAMES, named, nothing, text } from './shapes/index.js';

type Schema = z.core.JSONSchema.BaseSchema;

const JSON_LINES = { 'application/jsonl': { schema: { type: 'string' } } };

const Failure = named(
  'Failure',
  z.object({
    error: z.looseObject({
      name: text,
      code: text,
      message: text,
      fault: z.enum(['caller', 'prompt', 'model', 'store']),
      retryable: flag,
    }),
  }),
);

export function openApiRoute(routes: () => readonly Route[]): Route {
  let document: Record<string, unknown> | undefined;
  return route({
    method: 'GET',
    path: '/openapi.json',
    role: 'anyone',
    summary: 'This document',
    input: nothing,
    output: anyObject,
    handle: () => (document ??= describeApi(routes())),
  });
}

function describeApi(routes: readonly Route[]): Record<string, unknown> {
  // Converted together, so that they share one set of named shapes.
  const shapes = routes.flatMap(({ input, output = nothing }, index) => [
    [`in${index}`, input],
    [`out${index}`, output],
  ]);
  const whole = z.toJSONSchema(z.object({ ...Object.fromEntries(shapes), Failure }), {
    metadata: NAMES,
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      jsonSchema.description ??= z.globalRegistry.get(zodSchema)?.description;
    },
  });
  const { properties, $defs } = JSON.parse(JSON.stringify(whole).replaceAll('"#/$defs/', '"#/components/schemas/'));

  const paths: Record<string, object> = {};
  routes.forEach((each, index) => {
    const schemas = { input: properties[`in${index}`], output: properties[`out${index}`], failure: properties.Failure };
    const path = `/api${each.path}`;
    paths[path] = { ...paths[path], [each.method.toLowerCase()]: describeRoute(each, schemas) };
  });
  return {
    openapi: '3.1.0',
    info: { title: 'Cuecard', version: VERSION },
    paths,
    security: [{ key: [] }],
    components: { schemas: $defs, securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
  };
}

function describeRoute(
  each: Route,
  { input, output, failure }: Record<'input' | 'output' | 'failure', Schema>,
): object {
  const { method, path, role, summary, lines } = each;
  const json = (schema: Schema): object => ({ 'application/json': { schema } });
  const parameters = Object.entries(input.properties ?? {}).map(([name, schema]) => ({
    name,
    in: 'query',
    required: input.required?.includes(name) ?? false,
    schema,
  }));
  const result = each.streams ? { 'text/event-stream': { schema: output } } : json(output);
  const content = lines === 'response' ? JSON_LINES : each.output && result;
  return {
    operationId: method.toLowerCase() + path.replace(/\W(\w)/g, (_, initial: string) => initial.toUpperCase()),
    summary,
    tags: [path.split('/')[1]],
    'x-role': role,
    ...(role === 'anyone' ? { security: [] } : { description: `Needs at least the ${role} role.` }),
    ...((method === 'GET' || lines) && { parameters }),
    ...(method === 'POST' && { requestBody: { required: true, content: lines ? JSON_LINES : json(input) } }),
    responses: {
      ...(content ? { 200: { description: 'The result', content } } : { 204: { description: 'Done' } }),
      default: { description: 'A failure', content: json(failure) },
    },
  };
}
