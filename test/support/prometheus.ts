import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { retry } from '@brupop/runtime/retry';
import { freePort } from '@brupop/sandbox/system/addresses';
import { logTail } from '@brupop/sandbox/system/log-tail';
import { Processes } from '@brupop/sandbox/system/processes';
import { tool } from '@brupop/sandbox/tools/tools';

export interface Series {
  metric: Record<string, string>;
  value: [number, string];
}

export interface Prometheus {
  url: string;
  /** The `data` of an answer from `/api/v1/`. */
  api: <T>(path: string) => Promise<T>;
  query: (expr: string) => Promise<Series[]>;
  stop: () => Promise<void>;
}

/** Prometheus has no way to announce a change, so this asks until `check` stops throwing, for about a minute. */
export function eventually<T>(check: () => Promise<T>): Promise<T> {
  return retry(check, { retries: 300, firstMs: 100, maxMs: 300 });
}

/** A real Prometheus on loopback. `files` are written beside its configuration. */
export async function startPrometheus(config: object, files: Record<string, string> = {}): Promise<Prometheus> {
  const dir = await mkdtemp(join(tmpdir(), 'brupop-prometheus-'));
  const global = { scrape_interval: '1s', evaluation_interval: '500ms' };
  const all = { ...files, 'prometheus.yml': JSON.stringify({ global, ...config }) };
  for (const [name, text] of Object.entries(all)) await writeFile(join(dir, name), text);

  const command = await tool('prometheus');
  const address = `127.0.0.1:${await freePort('127.0.0.1')}`;
  const processes = new Processes([dir]);
  const logFile = join(dir, 'log');
  const args = [`--config.file=${dir}/prometheus.yml`, `--storage.tsdb.path=${dir}`, `--web.listen-address=${address}`];
  processes.start({ command, args, env: {}, logFile });

  const url = `http://${address}`;
  const api = async <T>(path: string): Promise<T> => {
    const response = await fetch(`${url}/api/v1/${path}`).catch((cause: unknown) => {
      throw new Error(`Prometheus does not answer: ${logTail(logFile, 3)}`, { cause });
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return ((await response.json()) as { data: T }).data;
  };
  const query = async (expr: string) =>
    (await api<{ result: Series[] }>(`query?query=${encodeURIComponent(expr)}`)).result;
  await eventually(() => query('1'));
  return { url, api, query, stop: () => processes.close() };
}
