#!/usr/bin/env node
import { runCli } from './run-cli.js';

// The reader has gone, as after `| head`. The command still finishes, so that nothing is left half done.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') return;
    process.exitCode = 1;
    if (stream === process.stdout) process.stderr.write(`error: The output could not be written: ${error.message}\n`);
  });
}

// Node itself does not read these variables.
if (['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy'].some((name) => process.env[name])) {
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  setGlobalDispatcher(new EnvHttpProxyAgent());
}

// `process.exit` would cut off whatever a slow reader has not taken yet.
const status = await runCli(process.argv.slice(2), process);
process.exitCode ||= status;
