// What the schemas of every floor are made of. It loads Zod, so index.ts leaves it out.
import { z } from 'zod';

export const text = z.string();
export const number = z.number();
export const flag = z.boolean();

/** `z.object`, with a type that keeps the fields' comments in the published declarations. */
export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.object(shape);
}

/** A list whose length is checked before its items are, so that a huge one is refused at once. */
export function listOf<Item extends z.ZodType>(
  item: Item,
  maximum = 1000,
): z.ZodType<z.output<Item>[], readonly z.input<Item>[]> {
  return z.preprocess((input: readonly z.input<Item>[], context) => {
    if (Array.isArray(input) && input.length > maximum) context.addIssue({ code: 'too_big', origin: 'array', maximum });
    return input;
  }, z.array(item).max(maximum)) as never;
}
