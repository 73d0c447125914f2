export { excerpt } from '../datasets/index.js';
