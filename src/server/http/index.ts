export { readJsonBody, readJsonFromSocket } from './body.js';
export { adviceFor, answerError, noSuchRoute, statusOf, toCuecardError } from './errors.js';
export { reply, responseDefaults, SECURE_HEADERS, streamEvents, streamText } from './responses.js';
export { disconnectSignal, EventStream, eventText, sendJson } from './socket.js';
