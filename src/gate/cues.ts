// What the gate knows of English. The stock phrases spare a run its follow-up, so a wording that is missing costs a
// call. The rest only ever reject: they are what protects a caller who cannot ask the model again.
import type { TextRange } from './candidates.js';
import { anyOf } from './syntax.js';

const AGREES = '(?:sure(?: thing)?|certainly|of course|okay|ok|absolutely|alright|got it|yes|so|therefore|thus) ';
const THE_ANSWER = `(?:the |my |your )?(?:(?:final|requested|corrected|extracted|valid) )?(?:(?:json|answer|result|output|response|object|array|list|data)s? ){1,3}`;
const AS_ASKED = '(?:(?:that )?you (?:asked for|requested) |as requested |(?:in|as) json (?:format )?)';
const LEAD_IN = new RegExp(
  `^(?:${AGREES}){0,2}(?:here (?:you go |it is )?|(?:(?:here|below) (?:is|s|are) )?${THE_ANSWER}${AS_ASKED}{0,2}(?:is |are )?)?$`,
);
const SIGN_OFF =
  /^(?:done |as requested |anything else\? |(?:i )?hope (?:this|that|it) helps |(?:please )?let me know if you (?:need|have|want|d like|would like) (?:(?:any|anything|else|more|further|other|help|assistance|questions|changes) ){1,3}){0,2}$/;
/** Plain punctuation, fences, and the tags and tokens that frame an answer. */
const NOT_WORDS =
  /(?:(?:```|~~~)[a-z]*|<\/?(?:answer|output|result|json|response|s)>|<\|\w+\|>|[\s\u200b.,:;!*`#'’])+/g;
const LONGEST_STOCK_PHRASE = 160;

const isOnly = (phrases: RegExp, text: string): boolean =>
  text.length <= LONGEST_STOCK_PHRASE && phrases.test(`${text.toLowerCase()} `.replace(NOT_WORDS, ' ').trimStart());

/** Whether a text is at most a harmless opening, such as "Sure! Here is the JSON:". */
export const isStockLeadIn = (text: string): boolean => isOnly(LEAD_IN, text);
/** Whether a text is at most a harmless ending, such as "Hope this helps!". */
export const isStockSignOff = (text: string): boolean => isOnly(SIGN_OFF, text);

const SENTENCE_START = /(?:^|[.!\n])[ *(]{0,4}/.source;
const IS_WRONG = /(?:that|this)(?:'s| is| was) (?:wrong|incorrect|not (?:quite )?(?:right|correct))/.source;

const RETRACTS = new RegExp(
  anyOf(
    new RegExp(
      SENTENCE_START +
        anyOf(
          /(?:(?:but|no|oh|hmm+|ok|okay),? )?wait(?:[,.!:—…]| [-–—]| (?:I|no|that|let)\b)/,
          /actually(?:[,:]| I\b|[^.\n]{0,60} should be)|correction\*{0,2}(?:[:,.!—]| [-–—]|$)|oops\b/,
          /(?:hold on|my mistake)[,.!:—]|edit:|(?:up)?on closer \w+,[^.\n]{0,60} should be/,
          /on second thought|scratch that|I made (?:a mistake|an error)|(?:ignore|disregard) (?:that|the above)\b/,
          /let me (?:reconsider|rethink|redo|try again|(?:correct|fix|revise) (?:that|this|my))|(?:sorry|apologies), I meant/,
          /my (?:\w+ )?(?:answer|response) (?:above )?(?:is|was) (?:wrong|incorrect)/,
          /here(?:'s| is) the (?:corrected|revised|updated) [\w ]{1,30}:$/,
          new RegExp(`(?:hmm+|sorry|I apologi[sz]e|apologies)[,.] ${IS_WRONG}`),
        ),
    ),
    // Further on, a judge says this of what it judges.
    new RegExp(`^[\\s\`]{0,12}(?:no|but|however),? ${IS_WRONG}`),
  ),
  'i',
);
const QUOTATION = /(?<![^\s(])["“][^"“”\n]{1,300}["”]/g;

/** Whether the text after a value takes it back. */
export function isRetracted(after: string): boolean {
  return RETRACTS.test(after) && RETRACTS.test(after.replace(QUOTATION, '""'));
}

const LEAVES_OUT = new RegExp(
  anyOf(
    /^[\s`]{0,12}[([]?(?:(?:\.\.\.|…)(?:$|[)\]\r\n]| ?(?:and|\d|\())|and so on|etc\b|continued(?:$|[.…)\]]| in | below))/,
    /\bthis is (?:only |just )?a partial list|\bdue to (?:length|space|token) \w+, I(?: have|'ve)? (?:stopped|only)/,
    /\bonly (?:included|listed|shown|extracted) the first (?:few|\d+|two|three|four|five|ten)\b(?![^.\n]{0,60}as (?:requested|asked))/,
    /\b(?:list|output|response|JSON) (?:is|was|has been) (?:truncated|shortened) (?:for|due to) (?:brevity|length|space)/,
    /\b(?:items|entries|rows|records|rest) (?:(?:are|is|were|have been) )?omitted for brevity/,
    /\b(?:remaining|rest of the) (?:items|entries|rows|records) (?:would )?follow the same/,
  ),
  'i',
);

/** Whether the reply says that it gives only the start of its data. */
export function isAbridged(before: string, after: string): boolean {
  return LEAVES_OUT.test(after) || /\bhere are the first few\b[^.\n]*:[\s`]*\w*$/i.test(before.slice(-120));
}

const SETS_ASIDE = new RegExp(
  `\\b${anyOf(
    /for (?:example|instance)|an example(?: of the \w+)?|(?:sample|hypothetical) \w+|an? (?:\w+ )?(?:answer|output|response) (?:would|could) be/,
    /(?<=^|[.\n] ?)(?:example|input|(?:the|your) (?:\w+ )?(?:format|template|input) (?:is|was)|(?:here is what )?you (?:sent|gave|provided|wrote)[\w ]{0,20})/,
    /please (?:provide|send|share|paste)\b[^\n]* look like(?: this)?/,
  )}${/[\s,:]*(?:`+\w*\s*)?$/.source}`,
  'i',
);

const IS_MADE_UP =
  /\b(?:this is|these are) (?:just |only )?(?:an? )?(?:placeholder|hypothetical|(?:example|sample)(?! \w))/i;

/** Whether the text around a value makes it an example or a quotation. */
export function isSetAside({ before, after }: { before: string; after: string }): boolean {
  return SETS_ASIDE.test(before.trim().slice(-120)) || IS_MADE_UP.test(after);
}

/** Whether a list is a citation, as in `Sources: [1, 2]`. */
export function isCitation(text: string, { start, end }: TextRange): boolean {
  const before = text.slice(Math.max(0, start - 20), start);
  return /^\[[\d, ]+\]$/.test(text.slice(start, end)) && /\b(?:sources?|references?|see)\W*$/i.test(before);
}
