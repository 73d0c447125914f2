import { z } from 'zod';
import type { Page } from '../../../store/index.js';

/** The shapes that the OpenAPI document lists by name. */
export const NAMES = z.registry<{ id: string }>();

export function named<Shape extends z.ZodType>(id: string, shape: Shape): Shape {
  NAMES.add(shape, { id });
  return shape;
}

// A schema takes several kilobytes, so the commonest are made once.
export const text = z.string();
export const maybeText = text.optional();
export const textOrNull = text.nullable();
export const texts = z.array(text);
export const number = z.number();
export const maybeNumber = number.optional();
export const numberOrNull = number.nullable();
export const flag = z.boolean();
export const maybeFlag = flag.optional();
export const anything = z.unknown();
export const maybeAnything = anything.optional();
export const anyObject = z.record(text, anything);
export const maybeObject = anyObject.optional();
export const nothing = z.strictObject({});

export const note = { note: maybeText };
export const paging = { limit: maybeNumber, cursor: maybeText };

export function page<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next: textOrNull });
}
