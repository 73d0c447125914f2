export { isObject, type JsonObject, objectOf, objectsOf, parseJson, stringOf } from '../data/index.js';
