import { LRUCache } from 'lru-cache';

const shared = new LRUCache<string, object>({ max: 5000 });

/** One copy of a value that thousands of objects repeat, such as a workload's labels or a host's releases. */
export function intern<Value extends object>(value: Value): Value {
  const key = JSON.stringify(value);
  const known = shared.get(key);
  if (!known) shared.set(key, value);
  return (known as Value | undefined) ?? value;
}
