export { adviceFor, answerError, noSuchRoute, statusOf, toCuecardError } from './errors.js';
export { EventStream } from './event-stream.js';
export { acceptsGzip, compress, reply, SECURITY_HEADERS } from './reply.js';
export { disconnectSignal, readJson } from './request.js';
export { streamEvents, streamText } from './streams.js';
