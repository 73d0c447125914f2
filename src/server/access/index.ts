export { Authenticator } from './authenticator.js';
export { ensureFirstKey, signInPath } from './first-key.js';
export { refuseOtherOrigins } from './origin.js';
export { type Caller, hasRole, requireRole } from './roles.js';
