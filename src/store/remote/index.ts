export { ENDPOINTS, type Endpoint, toArguments } from './endpoints.js';
export { fingerprintOf } from './fingerprint.js';
export { createPresence } from './presence.js';
export { describeError, type WireError } from './wire-error.js';
