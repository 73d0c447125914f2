export { Authenticator } from './authenticator.js';
export { ensureFirstKey, signInPath } from './first-key.js';
export { refuseOtherOrigins } from './origin.js';
export { hasRole, type KeyHolder, requireRole } from './roles.js';
