export * from './json.js';
export * from './maps.js';
export * from './numbers.js';
export * from './pages.js';
