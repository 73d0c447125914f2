import { isObject } from '../data/index.js';

/**
 * Lets a function that makes plain data stand in for one of LangChain's classes: it works with or without `new`,
 * and `instanceof` asks `isInstance`, which by default recognises what the function or its statics made.
 */
export function callableClass<Class>(
  make: (...args: never[]) => object,
  statics: Record<string, (...args: never[]) => object> = {},
  isInstance?: (value: unknown) => boolean,
): Class {
  const brand = Symbol();
  const branding = (maker: typeof make): typeof make =>
    function create(...args) {
      const made = maker(...args);
      return isInstance ? made : Object.assign(made, { [brand]: true });
    };
  const methods = Object.entries(statics).map(([name, maker]) => [name, branding(maker)]);
  const value = isInstance ?? ((candidate: unknown) => isObject(candidate) && brand in candidate);
  return Object.defineProperty(Object.assign(branding(make), Object.fromEntries(methods)), Symbol.hasInstance, {
    value,
  });
}
