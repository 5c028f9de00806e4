export interface Backoff {
  firstMs: number;
  maxMs: number;
}

/** The wait after `failures` failures in a row (1 or more). It doubles, and its upper half is random. */
export function backoffMs(failures: number, { firstMs, maxMs }: Backoff, random: () => number = Math.random): number {
  const ceiling = Math.min(maxMs, firstMs * 2 ** Math.max(0, failures - 1));
  return ceiling * (0.5 + random() / 2);
}

/** `ms`, give or take a fifth, so that processes that started together drift apart. */
export function jittered(ms: number, random: () => number = Math.random): number {
  return ms * (0.8 + random() * 0.4);
}
