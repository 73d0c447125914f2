import type { TemplateFormat } from './syntax.js';
import type { Values } from './values.js';

/** An object with every one of these names, and any others. */
export type ValuesFor<Name extends string> = Record<Name, unknown> & (object | Values);

/** The names that a template surely needs, read from its text by the compiler. None if the text is not literal. */
export type NamesIn<Source extends string, Format extends TemplateFormat> = string extends Source
  ? never
  : TemplateFormat extends Format
    ? never
    : Format extends 'mustache'
      ? MustacheNames<Source>
      : FStringNames<Source>;

type FStringNames<Source, Found = never> = Source extends `${string}{${infer Rest}`
  ? Rest extends `{${infer After}`
    ? FStringNames<After, Found>
    : Rest extends `${infer Name}}${infer After}`
      ? FStringNames<After, Found | Name>
      : Found
  : Found;

/** `Open` has an element for each open block: a name inside one may belong to an item, or not be reached. */
type MustacheNames<Source, Open extends unknown[] = [], Found = never> = Source extends `${string}{{${infer Rest}`
  ? Rest extends `!--${string}--}}${infer After}`
    ? MustacheNames<After, Open, Found>
    : Rest extends `${infer Tag}}}${infer After}`
      ? Trim<Tag> extends `=${string}`
        ? Found
        : Trim<Tag> extends `#${string}` | `^${infer _First}${string}`
          ? MustacheNames<After, [...Open, Tag], Found>
          : Trim<Tag> extends `/${string}`
            ? MustacheNames<After, Open extends [unknown, ...infer Outer] ? Outer : [], Found>
            : MustacheNames<After, Open, Open extends [] ? Found | TagName<Trim<Tag>> : Found>
      : Found
  : Found;

type TagName<Tag> = Tag extends `${'{' | '&' | 'json '}${infer Rest}`
  ? TagName<Trim<Rest>>
  : Tag extends `${'!' | '>' | '@' | '.'}${string}` | `${string}${' ' | '"' | "'" | '[' | '/'}${string}` | 'this'
    ? never
    : Tag extends `${infer Name}.${string}`
      ? Exclude<Name, 'this'>
      : Tag;

type Padding = ' ' | '\t' | '\n' | '~';

type Trim<Text> = Text extends `${Padding}${infer Rest}`
  ? Trim<Rest>
  : Text extends `${infer Rest}${Padding}`
    ? Trim<Rest>
    : Text;

/** A type argument is the variables' names or, as in LangChain, the object that holds them. */
export type NamesOf<Input> = Input extends string
  ? Input
  : { [Key in keyof Input & string]: Partial<Input> extends Pick<Input, Key> ? never : Key }[keyof Input & string];
