// The server words its messages for programmers and for models. This rewords them for someone in a browser.

const moments = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

const REWORDINGS: [RegExp, string][] = [
  [/, or use force \(--force\)[^.]*/g, ''],
  [/use force \(--force\) to release it anyway/g, 'an admin can go ahead anyway'],
  [/with feedbackWindow: \d+ \(--feedback-window (\d+)h\)/g, 'that waits $1 hours for feedback'],
  [/`cuecard serve`, `cuecard work` or `[\w.]*work\(\)`/g, 'a worker'],
  [/\. a worker/g, '. A worker'],
  [/: `cuecard [^`]*`| \(see `cuecard [^`]*`\)/g, ''],
  // The replies are shown beside it, each with what was wrong.
  [/ The last was turned down:.*Read `attempts` for its replies\./s, ''],
  [/^- At \/(\S*):/gm, '- $1:'],
  [
    /The partial \{\{> [^}]*\}\} has no live version\. Save and promote ("[^"]*") first, or push .* with this prompt\./g,
    'The partial $1 is not live. Make it if it is new, and release it. Then it can be included.',
  ],
  [/\b(: |, |cannot |to )promote (version|a version|it|on)\b/g, '$1release $2'],
  [/\b(not|will be) promoted\b/g, '$1 released'],
  [/\b(Automatic|A|and) promotion\b/g, '$1 release'],
  [/^Promoted version/, 'Released version'],
  [/the teacher's edits/g, 'the rewritten template'],
  [/Each must be a fenced template with the same tags\./g, 'Try a stronger model for rewriting.'],
  [/This required key (is missing|needs a value)/g, 'This field needs a value'],
  [/The schema (does not allow this|has no such) key/g, 'The schema has no such field'],
];

/** A command or a flag. In quotes, it is someone's own text. */
const FOR_A_TERMINAL = /`cuecard[ .]|(^|[ (])--[a-z]/;
const QUOTED = /"[^"]*"|“[^”]*”/g;

/** A message with times in the viewer's zone, and with no advice that only a terminal or a program can follow. */
export function inConsoleWords(message: string): string {
  const reworded = REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message)
    .replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC/g, (said, day, time) => {
      const at = Date.parse(`${day}T${time}Z`);
      return Number.isNaN(at) ? said : moments.format(at);
    })
    .replace(/"examples\[(\d+)\]\.output"/g, (_, index) => `The answer of example ${Number(index) + 1}`);
  // The first sentence names the cause, so it always stays.
  const [cause, ...advice] = reworded.split(/(?<=\.)(?=\s)/);
  return cause + advice.filter((sentence) => !FOR_A_TERMINAL.test(sentence.replace(QUOTED, ''))).join('');
}
