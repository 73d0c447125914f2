// Whether the prose around an answer takes it back, or owns that it is not all there. The cues are English.
import { NEAR, type Surroundings } from './context.js';
import { anyOf } from './syntax.js';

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

export function isRetracted({ after }: Surroundings): boolean {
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
export function isAbridged({ before, after }: Surroundings): boolean {
  return LEAVES_OUT.test(after) || /\bhere are the first few\b[^.\n]*:[\s`]*\w*$/i.test(before.slice(-2 * NEAR));
}

const ASKS_FOR_INPUT = new RegExp(
  anyOf(
    new RegExp(`${SENTENCE_START}please (?:provide|send|share|paste) (?:me )?(?:with )?the\\b`),
    /\byou (?:did not|didn't|have not|haven't) (?:provide|include|share|attach)/,
    /\bI (?:have no|(?:do not|don't) (?:have|see)|need (?:the|more)|cannot|can't)\b/,
    /\bno \w+ (?:was|has been) (?:given|provided)/,
  ),
  'i',
);
const SHOWS_A_FORM =
  /\b(?:example|sample|hypothetical|template|(?:will|would|can) \w+ in (?:this|the following) format|look like)\b[^.\n]*:[\s`]*\w*$/i;
const OWNS_A_FORM = /\b(?:this is|these are) (?:just |only )?(?:an? )?(?:example|sample|placeholder|hypothetical)/i;

/** Whether the reply lacks its input, and shows a made-up value in place of an answer. */
export function isStandIn({ before, after }: Surroundings): boolean {
  if (!SHOWS_A_FORM.test(before.slice(-2 * NEAR)) && !OWNS_A_FORM.test(after)) return false;
  return ASKS_FOR_INPUT.test(before.slice(-5 * NEAR)) || ASKS_FOR_INPUT.test(after);
}
