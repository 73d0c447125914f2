export * from './data-rows.js';
export { isDatasetFile, readDatasetFile } from './dataset-file.js';
export * from './replay.js';
export * from './stored.js';
