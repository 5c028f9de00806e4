import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';

// Stands in for the host's `apiclient raw -u PATH [-m METHOD]`, which the peers call. It speaks only to the simulated
// host that SIMULATED_HOST_SOCKET names.

const socketPath = process.env.SIMULATED_HOST_SOCKET;
if (!socketPath) throw new Error('SIMULATED_HOST_SOCKET is not set.');
const { values } = parseArgs({
  allowPositionals: true,
  options: { uri: { type: 'string', short: 'u' }, method: { type: 'string', short: 'm', default: 'GET' } },
});

request({ socketPath, path: values.uri, method: values.method }, (response) => {
  void text(response).then((body) => {
    const status = response.statusCode ?? 0;
    if (status < 300) process.stdout.write(body);
    else console.error(`Status ${status} for ${values.method} ${values.uri ?? ''}: ${body}`);
    process.exitCode = Number(status >= 300);
  });
}).end();
