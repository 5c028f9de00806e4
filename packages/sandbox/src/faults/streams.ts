import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createInterface } from 'node:readline';
import type { Call, Matcher } from './call.ts';

/**
 * What becomes of the events that were held back. They arrive late; or they are lost and the connection breaks; or
 * they are lost and a watch ends with 410, so that its reader only ever sees the state that came of them.
 */
export type HoldEnding = 'deliver' | 'cut' | 'expire';

const EXPIRED = JSON.stringify({
  type: 'ERROR',
  object: { kind: 'Status', status: 'Failure', code: 410, reason: 'Expired', message: 'too old resource version' },
});

interface Stream {
  call: Call;
  response: ServerResponse;
  held: string[];
  ended: boolean;
}

/** The watches and order streams that are open through the proxy. */
export class Streams {
  readonly #open = new Set<Stream>();
  readonly #holds = new Set<{ matches: Matcher }>();

  async carry(call: Call, from: IncomingMessage, response: ServerResponse): Promise<void> {
    const stream: Stream = { call, response, held: [], ended: false };
    this.#open.add(stream);
    response.flushHeaders();
    const lines = createInterface({ input: from }).on('error', () => response.destroy());
    lines.on('line', (line) => {
      stream.held.push(line);
      this.#flush(stream);
    });
    from.on('end', () => {
      stream.ended = true;
      this.#flush(stream);
    });
    if (!response.destroyed) await once(response, 'close');
    this.#open.delete(stream);
    from.destroy();
  }

  /** Holds back the events of matching streams, later ones too. The release says how many streams it affected. */
  hold(matches: Matcher): (ending: HoldEnding) => number {
    const hold = { matches };
    this.#holds.add(hold);
    return (ending) => {
      this.#holds.delete(hold);
      const affected = [...this.#open].filter(({ call }) => matches(call));
      for (const stream of affected) {
        if (ending === 'cut' || (ending === 'expire' && stream.call.peer !== 'kubernetes')) stream.response.destroy();
        else if (ending === 'expire') Object.assign(stream, { held: [EXPIRED], ended: true });
        this.#flush(stream);
      }
      return affected.length;
    };
  }

  #flush({ call, response, held, ended }: Stream): void {
    if (response.writableEnded || [...this.#holds].some(({ matches }) => matches(call))) return;
    for (const line of held.splice(0)) response.write(`${line}\n`);
    if (ended) response.end();
  }
}
