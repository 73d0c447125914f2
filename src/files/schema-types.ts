import type { JsonSchema } from '../gate/index.js';
import { type Shape, shapesOf } from '../gate/internal.js';

/** A longer type gets a name, so that a schema which uses one part many times does not grow as it is spelt out. */
const MAX_INLINE_LENGTH = 400;

export interface TypeWriter {
  /** The TypeScript type of the values that a schema admits, or of one of its properties. */
  typeOf(schema: JsonSchema, key?: string): string;
  /** The declarations that those types refer to. */
  aliases: string[];
}

export function createTypeWriter(): TypeWriter {
  const aliases: string[] = [];
  const written = new Map<Shape, string>();
  const open = new Set<Shape>();
  let count = 0;

  function write(shape: Shape): string {
    if (open.has(shape) && !written.has(shape)) written.set(shape, `Shape${++count}`);
    const known = written.get(shape);
    if (known) return known;

    open.add(shape);
    const text = spell(shape);
    open.delete(shape);
    const name = written.get(shape) ?? (text.length > MAX_INLINE_LENGTH ? `Shape${++count}` : undefined);
    if (name) aliases.push(`type ${name} = ${text};`);
    written.set(shape, name ?? text);
    return name ?? text;
  }

  function spell(shape: Shape): string {
    const { options, unions, types, keys } = shape;
    if (options) return union(options.map((option) => JSON.stringify(option)));
    const branches = unions.map((shapes) => union(shapes.map(write)));
    if (branches.length > 0) {
      const parts = keys.size > 0 ? [spellObject(shape), ...branches] : branches;
      return parts.length === 1 ? parts.join('') : parts.map((part) => `(${part})`).join(' & ');
    }
    const names = types ?? (keys.size > 0 ? ['object'] : ['unknown']);
    return union(
      [...names].map((type) => (type === 'object' ? spellObject(shape) : type === 'array' ? spellArray(shape) : type)),
    );
  }

  function spellObject(shape: Shape): string {
    const fields = [...shape.keys].map((key) => `${field(key, shape.required.has(key))}: ${write(shape.member(key))}`);
    if (fields.length > 0) return `{ ${fields.join('; ')} }`;
    return `{ [key: string]: ${write(shape.member(''))} }`;
  }

  function spellArray(shape: Shape): string {
    const tuple = shape.schemas.map(({ prefixItems, items }) => prefixItems ?? items).find(Array.isArray);
    if (!tuple) return `Array<${write(shape.member(0))}>`;
    return `[${tuple.map((_, index) => write(shape.member(index))).join(', ')}, ...Array<${write(shape.member(tuple.length))}>]`;
  }

  return {
    aliases,
    typeOf(schema, key) {
      const { root } = shapesOf(schema);
      return write(key === undefined ? root : root.member(key));
    },
  };
}

/** A property's name as a string literal, so that no name can be anything but a name. */
export function field(name: string, required: boolean): string {
  return `${JSON.stringify(name)}${required ? '' : '?'}`;
}

function union(members: string[]): string {
  return [...new Set(members)].join(' | ') || 'never';
}
