export type { AccessKey, NewKey, Role } from '../store/index.js';
export { DEFAULT_LIMITS, type Limits } from './limits.js';
export type { ServerOptions } from './options.js';
export { type RunningServer, startServer } from './start-server.js';
