export { adviceFor, answerError, noSuchRoute, statusOf, toCuecardError } from './errors.js';
export { EventStream, eventText } from './event-stream.js';
export { acceptsGzip, compress, reply, SECURITY_HEADERS, sendJson } from './reply.js';
export { disconnectSignal, readJson } from './request.js';
export { streamEvents, streamText } from './streams.js';
