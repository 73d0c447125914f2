/** The changes that the gate may make to a reply. */
export type RepairKind =
  // Around the answer
  | 'reasoning'
  | 'fence'
  | 'prose'
  | 'bare_value'
  // In its syntax
  | 'comment'
  | 'trailing_comma'
  | 'missing_comma'
  | 'punctuation'
  | 'quotes'
  | 'inner_quote'
  | 'control_character'
  | 'backslash'
  | 'unquoted_key'
  | 'unquoted_label'
  | 'literal'
  | 'repeated_key'
  // In its shape
  | 'unwrapped'
  | 'wrapped'
  | 'double_encoded'
  | 'scalar_string'
  | 'label_spelling'
  | 'key_spelling'
  | 'unknown_key'
  | 'null_optional';

/** One change that the gate made to get a valid value. */
export interface Repair {
  kind: RepairKind;
  /** A JSON Pointer; `''` is the whole value. */
  path: string;
}

/** The gate's reasons to reject a reply. */
export type IssueKind =
  | 'no_answer'
  | 'truncated'
  | 'syntax'
  | 'conflict'
  | 'duplicate_key'
  | 'lossy_number'
  | 'schema_echo'
  | 'schema'
  | 'refinement'
  | 'limit';

/** One reason why a reply was rejected. */
export interface Issue {
  /** One of the gate's own kinds, or the kind of a check that a caller adds. */
  kind: IssueKind | (string & {});
  /** A JSON Pointer; `''` is the whole value. */
  path: string;
  /** Written for the model that has to try again. */
  message: string;
}

export interface Rejection {
  ok: false;
  issues: Issue[];
}

export interface Acceptance<T = unknown> {
  ok: true;
  value: T;
  repairs: Repair[];
  /** Set if the value came with more prose than a stock lead-in or sign-off. The gate cannot tell what that means. */
  amidProse?: true;
}

/** A valid value with the repairs that it needed, or the reasons why there is none. */
export type GateResult<T = unknown> = Acceptance<T> | Rejection;

/** A result that also holds `json`: the plain value that was accepted, before a Standard Schema's transforms. */
export type FullGateResult<T = unknown> = (Acceptance<T> & { readonly json: unknown }) | Rejection;

export function reject(kind: IssueKind, message: string, path = ''): Rejection {
  return { ok: false, issues: [{ kind, path, message }] };
}

const LISTED_ISSUES = 20;
const LINE_LENGTH = 600;

/**
 * Lists issues for a model or a person, one a line. The list is of bounded length, whatever the reply held.
 *
 * @example
 * describeIssues([{ kind: 'schema', path: '/score', message: 'Too high.' }]); // '- At /score: Too high.'
 */
export function describeIssues(issues: readonly Issue[]): string {
  const lines = issues
    .slice(0, LISTED_ISSUES)
    .map(({ path, message }) => `- ${path === '' ? '' : `At ${clip(path, 200)}: `}${clip(message, LINE_LENGTH)}`);
  if (issues.length > LISTED_ISSUES) lines.push(`- And ${issues.length - LISTED_ISSUES} more.`);
  return lines.join('\n');
}

/** Text on one line, of at most `length` characters and an ellipsis. */
export function clip(text: string, length: number): string {
  const head = text.slice(0, length).replace(/\s+/g, ' ');
  return text.length > length ? `${head.replace(/[\ud800-\udbff]$/, '')}…` : head;
}
