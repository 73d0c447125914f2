export { createArchiveStore } from './sql-archive-store.js';
