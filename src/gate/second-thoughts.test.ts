// Notes, apologies and leftover tokens around an answer. The replies are model-written and model-labelled.
import { all, item, list, NO, PEG, peg, replies, string } from '../../test/support/gate-replies.js';

const fenced = (text) => `\`\`\`json\n${text}\n\`\`\``;
const noted = (value, notes) => notes.flatMap((note) => [`${value}\n\n${note}`, `${fenced(value)}\n${note}`]);
const led = (value, leads) => leads.flatMap((lead) => [`${lead}\n${value}`, `${lead}\n${fenced(value)}`]);

replies('notes after an answer', item, [
  ...all(
    peg,
    noted(PEG, [
      'However, the shelf may hold more, for example behind the jars.',
      'The buyer had to wait. Wait times are not stock.',
      'Correction fluid is on another shelf.',
      'The clerk wrote "It fell. Oops, sorry." on the box.',
      'The label says 5. This is incorrect.',
      'This follows the format {"name": <string>, "qty": <integer>}.',
      'This is just an example of good stock keeping.',
    ]),
  ),
  ...all(
    NO,
    noted(PEG, [
      'Hmm, wait. There are 5.',
      'Wait I miscounted.',
      'Actually the count should be 5.',
      '**Correction:** there are 5.',
      'Sorry, I meant 5.',
      'Hold on, there are 5.',
      'Upon closer inspection, qty should be 5.',
      'Let me try again.',
      'I apologize, that was incorrect.',
      'No, that is wrong.',
      'Let me reconsider. The second shelf',
      'Here is the corrected JSON:',
      'These are placeholder values. Please provide the stock list.',
    ]),
  ),
]);

replies('words before an answer', item, [
  ...all(
    peg,
    led(PEG, [
      'The JSON would look like this:',
      'Here is the count for the text you provided:',
      'The first shelf has pegs and the second does not',
      '<seed:think>{"name": "pin", "qty": 1}</seed:think>',
      '<|channel>thought\n{"name": "pin", "qty": 1}<channel|>',
      '<|begin_of_thought|>{"name": "pin", "qty": 1}<|end_of_thought|>',
    ]),
  ),
  ...all(
    NO,
    led(PEG, [
      'I have no stock list. Here is an example of the output:',
      'Please send the list. The output would look like this:',
      'An answer would be:',
      'Here is what you sent:',
      '<|channel>thought',
    ]),
  ),
]);

const OAK = '["oak"]';
replies('remarks on a list', list(string), [
  ...all(
    ['oak'],
    [
      ...noted(OAK, ['I only included trees.', 'Continued growth is likely.']),
      `Return [] if none is named. Here:\n${OAK}`,
      `${OAK} (the only tree)`,
      `${OAK}\n"Oak" is the only tree.`,
      `${OAK} [end of text]`,
    ],
  ),
  ...all([], ['[] - no trees found', 'There are no trees. []']),
  ...all(NO, [
    ...noted(OAK, [
      'I left out ["Ash"], a name.',
      'If there were none I would return [].',
      'I have only listed the first few.',
      '... and 40 more',
      'This is a partial list.',
      'Due to length limits, I stopped here.',
      '(continued in the next message)',
      'The list is truncated for brevity.',
      'If you meant conifers, the answer is [].',
    ]),
    `Here are the first few:\n${OAK}`,
    `The trees are ${OAK}.\n\nNote: Ash is a name.`,
    '[] Buy an oak',
    'None is named, so I will return [].',
    `${OAK}\n"elm"\n"ash"`,
    `${OAK}\r\n"elm",\r\n"as`,
    `${OAK}\n"el`,
  ]),
]);

replies('labels', { enum: ['resign', 'co-op', 'follow_up', 'todo', 'UN_MEMBER'] }, [
  ...all('resign', [
    'resign<|eot_id|>',
    'Resign.</s>',
    '<|begin_of_box|>resign<|end_of_box|>',
    '\\boxed{\\text{resign}}',
    '**Answer:** resign',
  ]),
  ...all('co-op', ['Co op', 'CO_OP', 'coOp']),
  ['Follow-up', 'follow_up'],
  ['un member', 'UN_MEMBER'],
  ...all(NO, [
    're-sign',
    'Re Sign',
    '{"label": "re-sign"}',
    'coop',
    'followup',
    'To Do',
    'Answer: resign or todo',
    'resign<|eot_id|>todo',
  ]),
]);
