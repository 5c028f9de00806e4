import fc from 'fast-check';
import type { Arena } from './arena.ts';
import * as faults from './faults.ts';
import type { Moment, PlannedFault } from './faults.ts';

/** Each crash point, and whether only a rollout with a pinned version passes it. */
export type Recording = Map<string, boolean>;

const CONTROLLER_WATCHES = [undefined, 'nodes', 'pods', 'bottlerocketshadows', 'configmaps', 'poddisruptionbudgets'];

/** Some writes depend on timing. With more than one `take`, a point counts if every rollout of a kind passed it. */
export async function recordPoints(arena: Arena, kinds: boolean[], takes: number): Promise<Recording> {
  const recording: Recording = new Map();
  for (const pinned of kinds) {
    const passed: Set<string>[] = [];
    while (passed.length < takes) passed.push(await arena.record(pinned));
    const always = [...passed[0]!].filter((point) => passed.every((take) => take.has(point)));
    for (const point of always.sort()) if (!recording.has(point)) recording.set(point, pinned);
  }
  return recording;
}

export function everyCrash(recording: Recording): PlannedFault[] {
  return [...recording].flatMap(([point, pinned]) =>
    faults.CRASHES.map((kind) => faults.crash(kind, { point, pinned, skip: 0 })),
  );
}

export function everyUnplannedReboot(): PlannedFault[] {
  return (Object.keys(faults.STATES) as (keyof typeof faults.STATES)[]).map(faults.unplannedReboot);
}

/** One generator for each family of faults, with how often it should come up. */
export function families(recording: Recording): fc.WeightedArbitrary<PlannedFault>[] {
  const moment = (pattern: RegExp): fc.Arbitrary<Moment> =>
    fc
      .tuple(fc.constantFrom(...[...recording].filter(([point]) => pattern.test(point))), fc.nat(1))
      .map(([[point, pinned], skip]) => ({ point, pinned, skip }));
  const step = moment(
    /^controller \w+ (bottlerocketshadows|nodes|configmaps|pods)\b(?!\/status)|claim|\/actions\/[apr]/,
  );
  const ms = fc.integer({ min: 300, max: 3000 });
  const ending = fc.constantFrom('deliver', 'cut', 'expire');
  const lag = fc.oneof(
    {
      weight: 3,
      arbitrary: fc.record({
        program: fc.constant('controller'),
        resource: fc.constantFrom(...CONTROLLER_WATCHES),
        ms,
        ending,
      }),
    },
    {
      weight: 1,
      arbitrary: fc.record({
        program: fc.constantFrom('apiserver', 'agent'),
        resource: fc.constant(undefined),
        ms,
        ending,
      }),
    },
  );
  const family = <T extends unknown[]>(
    weight: number,
    make: (...args: T) => PlannedFault,
    ...args: { [K in keyof T]: fc.Arbitrary<T[K]> }
  ) => ({ weight, arbitrary: fc.tuple<T>(...args).map((values) => make(...values)) });

  return [
    family(6, faults.crash, fc.constantFrom(...faults.CRASHES), step),
    family(10, faults.refusal, fc.constantFrom(429, 500), moment(/^(controller|apiserver) |\/agent\//)),
    family(4, faults.refusedWatch, fc.constantFrom('controller', 'apiserver'), fc.constantFrom(410, 429, 500), step),
    family(14, faults.laggingWatch, lag, step),
    family(4, faults.frozenLeader, ms, moment(/^controller \w+ (bottlerocketshadows |nodes|configmaps ledger|pods)/)),
    family(
      4,
      faults.frozenAgent,
      fc.constantFrom('freeze-before', 'freeze-after'),
      ms,
      moment(/^agent (PUT \S+claim|POST \/actions\/(activate|reboot))/),
    ),
    family(1, faults.apiServerRestart, step),
    { weight: 6, arbitrary: fc.constantFrom(...everyUnplannedReboot()) },
  ];
}

export function draw<T>(arbitrary: fc.Arbitrary<T>, count: number, seed: number): T[] {
  return fc.sample(fc.noBias(arbitrary), { numRuns: count, seed });
}

/** `count` faults in a seeded order. With room for them, every crash point and one of each other family is in. */
export function planFaults(recording: Recording, count: number, seed: number): PlannedFault[] {
  const all = families(recording);
  const oneOfEach = all.flatMap(({ arbitrary }) => draw(arbitrary, 1, seed));
  const required = [...oneOfEach, ...shuffle([...everyUnplannedReboot(), ...everyCrash(recording)], seed)];
  const more = draw(fc.oneof(...all), Math.max(0, count - required.length), seed);
  return shuffle([...required.slice(0, count), ...more], seed);
}

function shuffle<T>(items: T[], seed: number): T[] {
  return draw(fc.shuffledSubarray(items, { minLength: items.length }), 1, seed)[0]!;
}
