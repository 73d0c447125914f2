export { createCredentials } from './credentials.js';
export { createKeyStore } from './keys.js';
export { createProcessStore } from './processes.js';
