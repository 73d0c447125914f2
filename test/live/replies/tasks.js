// Small jobs with varied schemas. Each has the shape in words, an example, and inputs. They are model-written.
const string = { type: 'string' };
const integer = { type: 'integer' };
const number = { type: 'number' };
const boolean = { type: 'boolean' };
const oneOf = (...labels) => ({ type: 'string', enum: labels });
const list = (items) => ({ type: 'array', items });
const object = (properties, required = Object.keys(properties)) => ({
  type: 'object',
  properties,
  required,
  additionalProperties: false,
});

const REVIEWS = ['The battery died in a day.', 'Best "budget" phone I have owned!', 'It is fine, I suppose.'];
const ORDERS = ['Send 3 pens and 2 mugs.', 'I need a dozen eggs.', 'Two 13" sleeves, please.'];
const PEOPLE = ['Ada Byron is 36.', "Sean O'Neil turned forty today.", 'Zoë, 7, likes cats.'];

export const TASKS = {
  person: {
    job: 'Extract the person.',
    shape: 'an object with name and age',
    schema: object({ name: string, age: integer }),
    example: ['Tom is 20.', { name: 'Tom', age: 20 }],
    inputs: PEOPLE,
  },
  label: {
    job: 'Give the sentiment of the review.',
    shape: 'one string: positive, negative or neutral',
    schema: oneOf('positive', 'negative', 'neutral'),
    example: ['I love it.', 'positive'],
    inputs: REVIEWS,
  },
  verdict: {
    job: 'Pass a reply only if it is polite.',
    shape: 'an object with a short reason and a verdict, pass or fail',
    schema: object({ reason: string, verdict: oneOf('pass', 'fail') }),
    example: ['Go away.', { reason: 'It is rude.', verdict: 'fail' }],
    inputs: ['Thanks, I will check.', 'Read the manual.', 'He said "no".'],
  },
  score: {
    job: 'Score the review from 0 to 1.',
    shape: 'an object with score',
    schema: object({ score: { ...number, minimum: 0, maximum: 1 } }),
    example: ['I love it.', { score: 0.9 }],
    inputs: REVIEWS,
  },
  flag: {
    job: 'Say whether the message is spam.',
    shape: 'an object with is_spam, true or false',
    schema: object({ is_spam: boolean }),
    example: ['See you at five.', { is_spam: false }],
    inputs: ['WIN $1,000 NOW!!!', 'The meeting moved to Monday.', 'Cheap watches, click here'],
  },
  boolean: {
    job: 'Say whether the statement is true.',
    shape: 'true or false',
    schema: boolean,
    example: ['Ice is hot.', false],
    inputs: ['Paris is in France.', 'Fish have legs.', '7 is even.'],
  },
  integer: {
    job: 'Do the sum.',
    shape: 'one number',
    schema: integer,
    example: ['2 + 2', 4],
    inputs: ['12 + 30', '1,000 + 500', 'What is 9 minus 4?'],
  },
  words: {
    job: 'List the cities in the text.',
    shape: 'an array of strings',
    schema: list(string),
    example: ['We left Rome.', ['Rome']],
    inputs: ['From Oslo to Lima via Madrid.', 'I stayed at home.', "St. John's is far from Tokyo."],
  },
  numbers: {
    job: 'Sort the numbers.',
    shape: 'an array of numbers',
    schema: list(number),
    example: ['2 1', [1, 2]],
    inputs: ['5 3 9', '[10, 2, 7]', '0.5, -1, 4'],
  },
  rows: {
    job: 'List what is ordered.',
    shape: 'an array of objects with item and qty',
    schema: list(object({ item: string, qty: integer })),
    example: ['One hat.', [{ item: 'hat', qty: 1 }]],
    inputs: ORDERS,
  },
  map: {
    job: 'Count each thing that is ordered.',
    shape: 'an object from each thing to its count',
    schema: { type: 'object', additionalProperties: integer },
    example: ['One hat.', { hat: 1 }],
    inputs: ORDERS,
  },
  nested: {
    job: 'Extract the customer.',
    shape: 'an object with name and address, which has city and zip',
    schema: object({ name: string, address: object({ city: string, zip: string }) }),
    example: ['Tom, Reno 89501', { name: 'Tom', address: { city: 'Reno', zip: '89501' } }],
    inputs: ['Ann Lee, Boston 02108', 'Ship to Max in 10115 Berlin', 'Raj lives in Pune.'],
  },
  optional: {
    job: 'Extract the contact.',
    shape: 'an object with firstName and, if there is one, email',
    schema: object({ firstName: string, email: string }, ['firstName']),
    example: ['Tom, tom@example.com', { firstName: 'Tom', email: 'tom@example.com' }],
    inputs: ['Call Maria.', 'Write to Li at li@example.org', 'Omar has no email.'],
  },
  nullable: {
    job: 'Find the year in the text.',
    shape: 'an object with year, a number or null',
    schema: object({ year: { type: ['integer', 'null'] } }),
    example: ['Built in 1850.', { year: 1850 }],
    inputs: ['It opened in 1999.', 'Nobody knows when.', 'It ran from 2001 to 2004.'],
  },
  date: {
    job: 'Extract the event.',
    shape: 'an object with title and date, as YYYY-MM-DD',
    schema: object({ title: string, date: { ...string, format: 'date' } }),
    example: ['Gala on 2 May 2020', { title: 'Gala', date: '2020-05-02' }],
    inputs: ['Launch on March 3, 2024', 'Dentist, 2025-11-30', 'Party next Friday'],
  },
  price: {
    job: 'Extract the price.',
    shape: 'an object with amount and a three-letter currency',
    schema: object({ amount: number, currency: { ...string, pattern: '^[A-Z]{3}$' } }),
    example: ['It is $5.', { amount: 5, currency: 'USD' }],
    inputs: ['The sofa is $1,299.50.', 'Only 20 euros', 'Tickets: £08.50'],
  },
  ticket: {
    job: 'File the ticket.',
    shape: 'an object with status (OPEN, IN_PROGRESS or DONE) and tags',
    schema: object({ status: oneOf('OPEN', 'IN_PROGRESS', 'DONE'), tags: list(string) }),
    example: ['Fixed the typo.', { status: 'DONE', tags: ['typo'] }],
    inputs: ['Still working on the login bug.', 'New: the printer jams.', 'Refund sent, closing.'],
  },
  union: {
    job: 'Choose the action.',
    shape: 'an object with either search, a query, or reply, a text',
    schema: { anyOf: [object({ search: string }), object({ reply: string })] },
    example: ['Hi!', { reply: 'Hello!' }],
    inputs: ['Find flights to Rome.', 'Thank you!', 'Who won in 2018?'],
  },
  code: {
    job: 'Write one line of code.',
    shape: 'an object with language and code',
    schema: object({ language: string, code: string }),
    example: ['Add a and b in C.', { language: 'C', code: 'a + b;' }],
    inputs: ['Print "hi" in Python.', 'A regex for digits in JavaScript.', 'An empty dict in Python.'],
  },
  open: {
    job: 'Translate the text into French.',
    shape: 'an object with translation',
    schema: { type: 'object', properties: { translation: string }, required: ['translation'] },
    example: ['Yes.', { translation: 'Oui.' }],
    inputs: ['Good morning.', 'She said "I am here".', "It's the water."],
  },
};
