import {
  readChatCompletion,
  readChatFrames,
  readChatStream,
  toChatFields,
  toChatMessage,
} from '../../../model/index.js';
import type { Protocol } from '../protocol.js';
import { concludes, encoder, toFrames, withText } from './frames.js';
import { amend, collect, writeReply } from './reply.js';
import { read, translate } from './request.js';

export const chat: Protocol = {
  name: 'chat',
  path: '/chat/completions',
  read,
  translate,
  storedFields: toChatFields,
  writeTurn: (message) => [toChatMessage(message)],
  readReply: readChatCompletion,
  readStream: readChatStream,
  readFrames: readChatFrames,
  collect,
  writeReply,
  amend,
  toFrames,
  withText,
  concludes,
  encoder,
};
