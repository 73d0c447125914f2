/**
 * The key under which a graph tells a node its name. It is a symbol because nodes pass their options on to calls that
 * refuse names that they do not know.
 */
export const NODE_NAME: unique symbol = Symbol('node name');
