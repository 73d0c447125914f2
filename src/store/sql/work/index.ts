export { readAgreement } from './agreement.js';
export { queueHandlers, type RecordResult } from './jobs.js';
export { queueId, readProgress, readQueue, removeQueue, saveQueue } from './queues.js';
export { readScorers, recordScore, scorerHandlers } from './scorers.js';
