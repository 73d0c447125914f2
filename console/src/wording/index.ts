export * from './figures.js';
export * from './terms.js';
export * from './times.js';
