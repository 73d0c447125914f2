// Feeds generated input to each parser that is Cuecard's own.
import assert from 'node:assert/strict';
import { CuecardError, openCuecard } from 'cuecard';
import { createGate, createPartialReader } from 'cuecard/gate';
import { compileTemplate, inspectTemplate, CuecardError as TemplateError } from 'cuecard/template';
import { cpuMs, offer } from './actions.js';
import { choices, inputsIn, PROMPT_FILES, REPLIES, TEMPLATES } from './inputs.js';

const VALUES = { a: { b: 1, a: [] }, b: 'https://example.com/a.png', list: ['x', { role: 'user', content: 'y' }] };
const PARTIALS = { part: '{{a}}\n{{b}}', loop: '{{#a}}{{>loop}}{{/a}}' };

const gates = new Map();
const cuecard = await openCuecard(':memory:');

/** Each `parse` says whether the input was accepted. A typed error counts as a refusal, and any other is a crash. */
const PARSERS = {
  'f-string': templates('f-string'),
  mustache: templates('mustache'),

  gate: {
    syntax: 'json',
    samples: REPLIES,
    parse(text, { schema }) {
      if (!gates.has(schema)) gates.set(schema, createGate(schema));
      const result = gates.get(schema).check(text);
      if (result.ok) assert.deepEqual(gates.get(schema).validate(result.value), []);
      else assert.ok(result.issues.length > 0);
      return result.ok;
    },
  },

  'partial reader': {
    syntax: 'json',
    samples: REPLIES,
    parse(text, { schema }, { below }) {
      const [whole, piecemeal] = [createPartialReader(schema), createPartialReader(schema)];
      whole.push(text);
      for (let at = 0; at < text.length; ) {
        const chunk = text.slice(at, at + 1 + below(8));
        piecemeal.push(chunk);
        at += chunk.length;
      }
      assert.equal(JSON.stringify(piecemeal.value), JSON.stringify(whole.value));
      return whole.value !== undefined;
    },
  },

  'prompt file': {
    syntax: 'prompt file',
    samples: PROMPT_FILES.map((text) => ({ text })),
    parse: (text) => cuecard.import([{ name: 'a.prompt', text }], { dryRun: true }).then(() => true),
  },
};

function templates(format) {
  return {
    syntax: format,
    samples: TEMPLATES.filter((sample) => sample.format === format).map((sample) => ({
      ...sample,
      text: sample.template,
    })),
    parse(text, { variables }, { pick }) {
      inspectTemplate(text, format);
      const template = compileTemplate(text, { format, partials: PARTIALS, missing: pick(['error', 'empty']) });
      const values = { ...VALUES, ...variables };
      assert.ok(Array.isArray(template.renderMessages(values)));
      assert.equal(typeof template.render(values), 'string');
      template.usedValues(values);
      return true;
    },
  };
}

offer({
  /** With a `length`, the inputs are long ones, and each is timed. */
  async feed(parser, { seed, count, length }) {
    const { syntax, samples, parse } = PARSERS[parser];
    const random = choices(seed);
    const inputs = inputsIn(syntax, random);
    const tally = { accepted: 0, refused: 0, crashes: [], slowest: { ms: 0 } };
    for (let turn = 0; turn < count; turn++) {
      const sample = random.pick(samples);
      const text = length ? inputs.long(sample.text, length) : inputs.short(sample.text);
      const shown = text.length > 1000 ? `${text.slice(0, 400)} … ${text.slice(-100)}` : text;
      const startedAt = length && cpuMs();
      try {
        tally[(await parse(text, sample, random)) ? 'accepted' : 'refused']++;
      } catch (error) {
        if (error instanceof CuecardError || error instanceof TemplateError) tally.refused++;
        else if (tally.crashes.length < 5) tally.crashes.push({ text: shown, error: error.stack.slice(0, 600) });
      }
      const ms = length ? cpuMs() - startedAt : 0;
      if (ms > tally.slowest.ms) tally.slowest = { ms, text: shown };
    }
    return tally;
  },
});
