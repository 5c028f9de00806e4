import type { Resources } from './fleet.ts';

const SUFFIXES: Record<string, number> = {
  n: 1e-9,
  u: 1e-6,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  P: 1e15,
  E: 1e18,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
  Pi: 2 ** 50,
  Ei: 2 ** 60,
};

function parseQuantity(text = '0'): number {
  const [, number, suffix = ''] = /^(.*?)([a-zA-Z]*)$/.exec(text) ?? [];
  return Number(number) * (SUFFIXES[suffix] ?? 1) || 0;
}

export function sumOfResources(lists: readonly (Record<string, string> | undefined)[]): Resources {
  const sum = (name: string): number => lists.reduce((total, list) => total + parseQuantity(list?.[name]), 0);
  return { cpuMillis: Math.round(sum('cpu') * 1000), memoryBytes: sum('memory') };
}
