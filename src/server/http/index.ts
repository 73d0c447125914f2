export { adviceFor, answerError, noSuchRoute, statusOf, toCuecardError } from './errors.js';
export { type ServerEvent, streamEvents } from './event-stream.js';
export { acceptsGzip, compress, reply, SECURITY_HEADERS } from './reply.js';
export { disconnectSignal, readJson } from './request.js';
export { streamText } from './text-stream.js';
