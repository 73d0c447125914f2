// The official MCP client connects, and follows every page of the list of prompts.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { fill } from './prompts.js';

async function countPrompts(transport) {
  const client = new Client({ name: 'benchmark', version: '1' });
  await client.connect(transport);
  const { prompts } = await client.listPrompts().finally(() => client.close());
  return new Set(prompts.map(({ name }) => name)).size;
}

export const jobs = [
  {
    name: 'List # prompts over MCP',
    size: 2000,
    prepare: fill,
    command: ['mcp'],
    // The client's own transport would start the process itself. This one speaks the same lines over any two streams.
    cli: ({ stdin, stdout }) => countPrompts(new StdioServerTransport(stdout, stdin)),
    http({ url, key }) {
      const requestInit = { headers: { authorization: `Bearer ${key}` } };
      return countPrompts(new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }));
    },
  },
];
