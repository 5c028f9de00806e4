import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Store } from './store.ts';
import type { KubeObject } from './wire.ts';

const at = (version: number, uid = 'u'): KubeObject => ({
  metadata: { name: 'a', uid, resourceVersion: `${version}` },
});

function newStore() {
  const changes: (number | undefined)[][] = [];
  const store = new Store<KubeObject, number>(
    ({ metadata }) => Number(metadata.resourceVersion),
    (previous, next) => changes.push([previous, next]),
  );
  const list = (version: number, object?: KubeObject, meanwhile?: () => void) => {
    const listing = store.beginListing();
    if (object) listing.add('a', object);
    meanwhile?.();
    listing.commit(`${version}`);
  };
  return { store, changes, list };
}

test('answers that arrive at any moment never turn time back, and the watch has the last word', () => {
  // Each step of the history is a write, or a deletion if true. Each answer is to some write, at some moment.
  const histories = fc.array(fc.boolean(), { minLength: 1, maxLength: 15 });
  fc.assert(
    fc.property(histories, fc.array(fc.tuple(fc.nat(15), fc.nat(15))), (deletions, answers) => {
      let life = 0;
      const history = deletions.map((deleted, index) => ({
        deleted,
        object: at(index + 5, `u${deleted ? life++ : life}`),
      }));
      const { store, changes } = newStore();
      history.forEach(({ object, deleted }, moment) => {
        store.watched('a', object, deleted);
        for (const [write, when] of answers) {
          if (when === moment && history[write]?.deleted === false) store.observe('a', history[write].object);
        }
        expect(store.get('a') ?? Infinity).toBeGreaterThanOrEqual(moment + 5);
      });
      const shown = changes.flatMap(([, next]) => next ?? []);
      expect(shown).toEqual([...new Set(shown)].sort((a, b) => a - b));
      expect(store.get('a')).toBe(deletions.at(-1) ? undefined : deletions.length + 4);
    }),
    { numRuns: 500 },
  );
});

test('a list reports only what differs', () => {
  const { changes, list } = newStore();
  list(5, at(5));
  list(6, at(5));
  list(7, at(7));
  list(8);
  expect(changes).toEqual([
    [undefined, 5],
    [5, 7],
    [7, undefined],
  ]);
});

test('a write made during a list outlives it', () => {
  const { store, list } = newStore();
  list(9, at(5), () => store.observe('a', at(10)));
  expect(store.get('a')).toBe(10);
});

test('a list after etcd was restored replaces versions that are no more', () => {
  const { store, list } = newStore();
  list(100, at(100));
  list(9, at(5));
  expect(store.get('a')).toBe(5);
});

test('what we deleted stays away while the watch catches up, and its successor does not', () => {
  const { store, list } = newStore();
  list(5, at(5));
  store.observeDeleted('a', 'u');
  store.watched('a', at(6), false);
  expect(store.get('a')).toBeUndefined();
  store.watched('a', at(7), true);
  store.watched('a', at(8, 'next'), false);
  expect(store.get('a')).toBe(8);
});
