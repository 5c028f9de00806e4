import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { BACKDATE_MS, type Holdings, planMirror, planRotation, spreadMs, type Step } from './rotation.ts';
import { DEFAULT_LIFETIMES, type Lifetimes } from './settings.ts';

const DAY = 24 * 60 * 60_000;

class World {
  now = 1000 * DAY;
  holdings: Holdings = { agentBundle: [], webhookBundle: [] };
  /** Each step taken, with its time. */
  log: [Step['kind'], number][] = [];
  #serial = 0;

  constructor(public lifetimes: Lifetimes = DEFAULT_LIFETIMES) {}

  /** Takes one step, as a process that dies after each write would. */
  step() {
    const { steps, wakeAt } = planRotation(this.holdings, this.lifetimes, this.now);
    if (steps[0]) this.#take(steps[0]);
    return steps[0] ? undefined : wakeAt;
  }

  settle(check = () => {}) {
    for (let steps = 0; steps < 20; steps++) {
      const wakeAt = this.step();
      check();
      if (wakeAt !== undefined) return wakeAt;
    }
    throw new Error('it never settles');
  }

  runFor(ms: number, check?: () => void) {
    const end = this.now + ms;
    for (let wakeAt = this.settle(check); wakeAt <= end; wakeAt = this.settle(check)) this.now = wakeAt;
    this.now = end;
  }

  expectTrusted = () => {
    const { serving, agentBundle, webhookBundle } = this.holdings;
    expect(serving!.notAfter).toBeGreaterThan(this.now);
    for (const bundle of [agentBundle, webhookBundle!])
      expect(bundle.map((ca) => ca.pem)).toContain(serving!.issuer!.pem);
  };

  #take(step: Step) {
    this.log.push([step.kind, this.now]);
    const made = (notAfter: number) => ({ pem: `#${++this.#serial}`, notBefore: this.now - BACKDATE_MS, notAfter });
    if (step.kind === 'createAuthority') {
      const current = { ...made(this.now + this.lifetimes.caLifetimeMs), key: 'key' };
      this.holdings.authorities = { current, previous: step.previous };
    } else if (step.kind === 'issue') {
      const { key, ...issuer } = step.signer;
      this.holdings.serving = { ...made(Math.min(this.now + this.lifetimes.lifetimeMs, issuer.notAfter)), issuer };
    } else if (step.kind === 'storeAuthorities') this.holdings.authorities = step.authorities;
    else this.holdings[step.kind === 'publishToAgents' ? 'agentBundle' : 'webhookBundle'] = step.bundle;
  }
}

function installed(lifetimes?: Lifetimes) {
  const world = new World(lifetimes);
  world.settle();
  world.log = [];
  return world;
}

describe('planRotation', () => {
  test('a first install publishes the CA, then signs without waiting', () => {
    const world = new World();
    expect(world.settle()).toBe(world.now + 60 * DAY);
    expect(world.log.map(([kind]) => kind)).toEqual([
      'createAuthority',
      'publishToAgents',
      'publishToWebhook',
      'issue',
    ]);
  });

  test('a missing CRD does not hold up the certificate', () => {
    const world = new World();
    delete world.holdings.webhookBundle;
    world.settle();
    expect(world.holdings.serving).toBeDefined();
  });

  test('what is served is trusted after every write, through any number of rotations', () => {
    const lifetime = fc.integer({ min: 30, max: 400 }).map((days) => days * DAY);
    fc.assert(
      fc.property(lifetime, lifetime, (caLifetimeMs, lifetimeMs) => {
        const world = installed({ caLifetimeMs, lifetimeMs });
        world.runFor(caLifetimeMs * 2.5, world.expectTrusted);
        expect(world.log.filter(([kind]) => kind === 'createAuthority')).toHaveLength(3);
      }),
      { numRuns: 25 },
    );
  });

  test('when the CA is lost, a new one spreads before it signs, and the old one outlasts what it signed', () => {
    const world = installed();
    const [start, spread] = [world.now, spreadMs(world.lifetimes)];
    delete world.holdings.authorities;
    world.runFor(DAY, world.expectTrusted);
    expect(world.log.map(([kind, time]) => `${kind} ${(time - start) / spread}`)).toEqual([
      ...['createAuthority 0', 'publishToAgents 0', 'publishToWebhook 0', 'storeAuthorities 0'],
      'issue 1',
      ...['storeAuthorities 2', 'publishToAgents 2', 'publishToWebhook 2'],
    ]);
    expect(world.holdings.agentBundle).toHaveLength(1);
  });

  test('a certificate lost while a new CA spreads is replaced by the old CA', () => {
    const world = installed();
    const old = world.holdings.authorities!.current.pem;
    world.runFor((world.lifetimes.caLifetimeMs * 2) / 3 + 1000);
    delete world.holdings.serving;
    world.settle();
    expect(world.holdings.authorities!.current.pem).not.toBe(old);
    expect(world.holdings).toMatchObject({ serving: { issuer: { pem: old } } });
  });

  test('a shortened lifetime applies to the certificate in use', () => {
    const world = installed();
    world.lifetimes = { ...world.lifetimes, lifetimeMs: 3 * DAY };
    expect(world.settle()).toBe(world.now + 2 * DAY);
  });

  test('it recovers from any losses and any absence of the controller', () => {
    const loss = fc.constantFrom<Partial<Holdings>>(
      { authorities: undefined },
      { serving: undefined },
      { agentBundle: [] },
      { webhookBundle: [] },
    );
    const absence = fc.constantFrom(0, 60_000, 15 * 60_000, 100 * DAY, 1300 * DAY, 2000 * DAY, -DAY);
    fc.assert(
      fc.property(fc.array(fc.tuple(loss, absence, fc.nat(6))), (blows) => {
        const world = installed();
        for (const [lost, absentMs, steps] of blows) {
          Object.assign(world.holdings, lost);
          world.now += absentMs;
          for (let step = 0; step < steps; step++) world.step();
        }
        world.settle();
        world.expectTrusted();
        world.runFor(3 * DAY, world.expectTrusted);
      }),
    );
  });
});

describe('planMirror', () => {
  const ca = (pem: string) => ({ pem, notBefore: 0, notAfter: 100 * DAY });
  const holdings = { agentBundle: [ca('old')], serving: { ...ca('leaf'), notBefore: DAY } };

  test("keeps the old CA while cert-manager's new certificate spreads, and then drops it", () => {
    const during = planMirror(holdings, [ca('new')], DAY + 1);
    expect(during.steps).toEqual([{ kind: 'publishToAgents', bundle: [ca('new'), ca('old')] }]);
    const after = planMirror(holdings, [ca('new')], during.wakeAt);
    expect(after.steps).toEqual([{ kind: 'publishToAgents', bundle: [ca('new')] }]);
  });

  test('leaves the bundle alone until cert-manager has issued', () => {
    expect(planMirror(holdings, [], DAY).steps).toEqual([]);
  });
});
