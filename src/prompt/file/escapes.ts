// A file's body is Handlebars, where `\{{` is a pair of braces and `\\{{` is a backslash before a tag.
// In a template, as in Mustache, a backslash is only text.

const ESCAPE = /(\\?)\\\{\{/g;

export function readEscapes(body: string): string {
  return body.replace(ESCAPE, (_, doubled) => (doubled ? '\\{{' : '{{"{{"}}'));
}

export function writeEscapes(template: string): string {
  return template.replaceAll('\\{{', '\\\\{{');
}

/** The body with the same tags in the same places, and nothing else that looks like one. */
export function blankEscapes(body: string): string {
  return body.replace(ESCAPE, (found, doubled) => (doubled ? found : '___'));
}
