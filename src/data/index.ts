export { groupBy } from './group-by.js';
export { asText, type JsonType, jsonTypeOf, objectOf, objectsOf, parseJson, stringOf } from './json.js';
export { count, whole } from './numbers.js';
export { defined, isObject, isRecord, type JsonObject, own, unlessEmpty } from './objects.js';
export { boundedCache, remember } from './remember.js';
