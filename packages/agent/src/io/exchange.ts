import type { ClientRequest, IncomingMessage } from 'node:http';

/** Sends the request. It fails, before or after the response begins, when the socket's timeout passes in silence. */
export function respond(request: ClientRequest, body?: string): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let response: IncomingMessage | undefined;
    request
      .on('response', (message) => resolve((response = message)))
      .on('error', reject)
      .on('timeout', () => (response ?? request).destroy(new Error('timed out')))
      .end(body);
  });
}

export async function readBody(response: IncomingMessage, maxLength: number): Promise<string> {
  let body = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    body += chunk;
    if (body.length > maxLength) throw new Error(`the response is longer than ${maxLength} characters`);
  }
  return body;
}
