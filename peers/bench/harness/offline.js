/**
 * The whole environment of a peer that is a program of its own. It gets none of the user's keys. Its proxy is the
 * simulated provider, which forwards nothing, so a check for updates or a report of usage stays on this machine.
 */
export function offlineEnv(baseURL, home) {
  const { origin } = new URL(baseURL);
  return { PATH: process.env.PATH, HOME: home, HTTP_PROXY: origin, HTTPS_PROXY: origin, NO_PROXY: '127.0.0.1' };
}
