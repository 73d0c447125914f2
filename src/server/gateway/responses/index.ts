import { objectOf } from '../../../data/index.js';
import { readResponsesFrames, readResponsesStream, toResponsesFields, toResponsesInput } from '../../../model/index.js';
import type { Protocol } from '../protocol.js';
import { concludes, encoder, toFrames, withText } from './frames.js';
import { amend, readReply, writeReply } from './reply.js';
import { read, translate } from './request.js';

export const responses: Protocol = {
  name: 'responses',
  path: '/responses',
  read,
  translate,
  storedFields: toResponsesFields,
  writeTurn: (message) => toResponsesInput([message]),
  readReply,
  readStream: readResponsesStream,
  readFrames: readResponsesFrames,
  collect: (_, lastFrame) => objectOf(lastFrame.response),
  writeReply,
  amend,
  toFrames,
  withText,
  concludes,
  encoder,
};
