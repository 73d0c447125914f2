export * from './in-rounds.js';
export * from './wait.js';
