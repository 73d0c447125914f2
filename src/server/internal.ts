// For the command line. What index.ts exports is public, as `cuecard/server`.
export { serveMcpOnStdio } from './mcp/stdio.js';
