// What the schemas of every floor are made of. It loads Zod, so index.ts leaves it out.
import { z } from 'zod';

export const text = z.string();
export const number = z.number();
export const flag = z.boolean();

/** `z.object`, with a type that keeps the fields' comments in the published declarations. */
export function object<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> {
  return z.object(shape);
}
