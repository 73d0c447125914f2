// Names are told by their capital letters, with no dictionary. Where a capital may mean something else, or a name may be
// another form of one in the sources, nothing is reported: a false alarm costs more than a miss.

/** Capitalised words inside a sentence. Its first word is left out, since it has a capital anyway. */
const NAME =
  /(?<=[\p{Ll}\p{Nd}],? ["“]?)\p{Lu}\p{Ll}[\p{L}\p{M}]*(?:[ -]\p{Lu}\p{Ll}[\p{L}\p{M}]*)*(?![\p{L}\p{Nd}])/gu;
const WORDS = /[\p{L}\p{M}]+/gu;
const CAPITALISED = /^\p{Lu}/u;

const ENGLISH = /\b(?:[Tt]he|of|and|is|are|was|were|to|by|with|for|that|from|about|have|had|not|this)\b/;
/** German capitalises every noun. */
const GERMAN =
  /\b(?:[Dd](?:er|ie|as|em|en|es)|[Ee]ine?[mnrs]?|und|ist|nicht|wird|wurde|für|mit|zu[mr]|im|vom|auf|aus|bei|nach|wegen|über|sich|keine?)\b/g;

/** Words that are capitalised without naming anything new: titles, kinds of company, days and months. */
const NOT_A_NAME =
  /^(?:Mrs?|Ms|Miss|Mme|Mlle|Sra?|Dra?|Doctor|Prof|Professor|President|Inc|Ltd|Limited|Corp|Corporation|Company|Group|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|April|May|June|July|August|September|October|November|December)$/;

/** English words for one country that do not begin alike. */
const COUNTRIES = [
  'America American US USA States',
  'Britain British UK Kingdom England',
  'Netherlands Dutch Holland',
  'Denmark Danish Dane',
  'Finland Finnish',
  'France French',
  'Ireland Irish',
  'Poland Polish',
  'Spain Spanish',
  'Switzerland Swiss',
  'Wales Welsh',
].map((words) => words.split(' '));

/** The names of people, places, works and organisations in a text. */
export function findNames(text: string): string[] {
  if (text.search(NAME) === -1 || isGerman(text)) return [];
  return text
    .split(/[\n:|]|\*\*|(?<=[.!?]) /)
    .filter((clause) => !isHeading(clause))
    .flatMap((clause) => clause.match(NAME) ?? [])
    .filter((name) => !name.split(' ').every((word) => NOT_A_NAME.test(word)));
}

function isGerman(text: string): boolean {
  return (text.match(GERMAN)?.length ?? 0) * 10 > wordsOf(text).length;
}

/** A heading, label or greeting in title case. */
function isHeading(clause: string): boolean {
  const words = wordsOf(clause).filter((word) => word.length > 3);
  return (
    !/[.!?]\W*$/.test(clause.slice(-8)) && words.filter((word) => CAPITALISED.test(word)).length > words.length * 0.7
  );
}

function wordsOf(text: string): string[] {
  return text.match(WORDS) ?? [];
}

/** The start of a word, without case or accents. Inflection mostly changes what comes after it. */
function stemOf(word: string, length: number): string {
  return word.slice(0, 8).normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase().slice(0, length);
}

/** Makes the test of whether the sources hold a name in some form: inflected, shortened, or as its initials. */
export function nameMatcher(sources: readonly string[], output: string): (name: string) => boolean {
  const words = new Set(sources.flatMap(wordsOf));
  for (const forms of COUNTRIES) if (forms.some((form) => words.has(form))) for (const form of forms) words.add(form);
  // Other languages inflect names more than English does, so less of a name has to match.
  const length = ENGLISH.test(output) ? 4 : 3;
  const stems = new Set([...words].map((word) => stemOf(word, 5)));
  const names = [...words].filter((word) => CAPITALISED.test(word));
  // Three letters also match an abbreviation, such as "Sen." for "Senator".
  const nameStems = new Set(names.flatMap((word) => [stemOf(word, length), stemOf(word, 3)]));
  // In those languages, an ending may change all of a short name but its first two letters.
  const isShort = (word: string): boolean => length === 3 && word.length <= 4;
  const shortStems = new Set(names.filter(isShort).map((word) => stemOf(word, 2)));

  // In a translation, names are translated too.
  const common = wordsOf(output).filter((word) => !CAPITALISED.test(word));
  if (common.length >= 6 && common.filter((word) => stems.has(stemOf(word, 5))).length < common.length * 0.1)
    return () => true;

  return (name) => {
    const parts = wordsOf(name).filter((word) => !NOT_A_NAME.test(word));
    const initials = parts.map((word) => word[0]).join('');
    if (parts.length > 1 && words.has(initials)) return true;
    return parts.every(
      (word) =>
        stems.has(stemOf(word, 5)) ||
        nameStems.has(stemOf(word, length)) ||
        (isShort(word) && shortStems.has(stemOf(word, 2))),
    );
  };
}
