// A stored template is system text until a role tag says otherwise, and a file's body is the user's.
// These functions move text between the two without changing a byte of what it renders.

const ROLE_FIRST = /^\s*\{\{~?\s*role\s/;
/** A block, comment or partial tag that is alone on its line takes the line with it, so it must stay there. */
const LINE_TAG = String.raw`\{\{~?\s*[#^>!=]`;
const LINE_TAG_FIRST = new RegExp(String.raw`^[ \t]*${LINE_TAG}`);
/** The tag that `bodyOf` adds. One that its author put on a line of its own is part of the template. */
const ADDED_TAG = new RegExp(String.raw`^\{\{role "system"(?:\}\}(?!\s|${LINE_TAG})|~\}\}\n(?=${LINE_TAG}))`);

export function bodyOf(template: string): string {
  return withFirstRole(template, 'system');
}

export function templateOf(body: string): string {
  return withFirstRole(body, 'user').replace(ADDED_TAG, '');
}

function withFirstRole(text: string, role: 'system' | 'user'): string {
  if (ROLE_FIRST.test(text)) return text;
  return LINE_TAG_FIRST.test(text) ? `{{role "${role}"~}}\n${text}` : `{{role "${role}"}}${text}`;
}
