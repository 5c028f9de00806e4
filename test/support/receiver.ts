import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface Receiver {
  url: string;
  bodies: Record<string, unknown>[];
  /** The statuses of the next answers; `hang` gives none. After them, 200. */
  answers: (number | 'hang')[];
  close: () => void;
}

/** A webhook on loopback. */
export async function startReceiver(): Promise<Receiver> {
  const bodies: Receiver['bodies'] = [];
  const answers: Receiver['answers'] = [];
  const server = createServer((request, response) => {
    json(request).then(
      (body) => {
        bodies.push(body as Record<string, unknown>);
        const answer = answers.shift() ?? 200;
        if (answer !== 'hang') response.writeHead(answer).end();
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/services/s3cret`;
  return { url, bodies, answers, close: () => server.close().closeAllConnections() };
}
