export { Authenticator } from './authenticator.js';
export { ensureFirstKey, signInPath } from './first-key.js';
export { refuseOtherOrigins } from './origin.js';
export { hasRole, requireRole } from './roles.js';
