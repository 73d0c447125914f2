// Apart from index.ts, since it loads the HTTP client.
export { ApiClient } from './remote/client.js';
