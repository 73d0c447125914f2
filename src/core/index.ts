export * from './check-options.js';
export * from './errors.js';
export * from './messages.js';
export * from './node-name.js';
