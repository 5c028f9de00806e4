import { describe, expect, test } from '@jest/globals';
import type { ReleaseFault } from '../host/faults.ts';
import type { OperatorWrite } from './audit.ts';
import { type Change, type Facts, type Kind, type Mark, MARKS, type ShadowFacts } from './facts.ts';
import { Judge } from './judge.ts';
import { unfinishedBusiness } from './rules/settled.ts';

const BLANK: Facts = {
  node: { name: '', labelled: true, bootId: '', departing: false, marks: [], recorded: [], adopted: [] },
  pod: {
    name: 'app/web',
    node: 'a',
    mayStay: false,
    toleratesCordon: false,
    crashing: false,
    budgetSetting: undefined,
  },
  shadow: {
    node: '',
    attempt: undefined,
    permit: undefined,
    rebooting: undefined,
    reportedBootId: undefined,
    outdated: false,
    reason: 'UpToDate',
    retry: false,
  },
  policy: { name: 'default', maxUnavailable: undefined, choosesVersion: false },
  ledger: { slotHolders: [], halted: [], defaultBudget: 1, expediteBudget: undefined, overridden: false },
};

/** A history of the nodes a, b and c. Its watches deliver one kind after the other, as badly as lag could. */
class Story {
  readonly judge = new Judge();
  readonly #changes: Change[] = [];
  readonly #objects = new Map<string, unknown>();

  constructor() {
    for (const name of ['a', 'b', 'c']) {
      this.judge.world.hosts.add(name, 'x86', `${name}1`, '1.0.0');
      this.set('node', name, { name, bootId: `${name}1` }).set('shadow', name, { node: name });
    }
  }

  set<K extends Kind>(kind: K, uid: string, facts: Partial<Facts[K]> | undefined) {
    const before = this.#objects.get(kind + uid) as Facts[K] | undefined;
    const after = facts && { ...(before ?? BLANK[kind]), ...facts };
    this.#objects.set(kind + uid, after);
    this.#changes.push({ kind, uid, revision: this.#changes.length + 1, before, after } as Change);
    return this;
  }

  operatorMarks(node: string, marks: Mark[], recorded = marks) {
    this.set('node', node, { marks, recorded });
    return this.write({ resource: 'nodes', request: Object.values(MARKS), revision: this.#changes.length });
  }

  write(write: Partial<OperatorWrite>) {
    this.judge.write({ time: 0, account: 'controller', verb: 'patch', resource: '', name: 'x', ...write });
    return this;
  }

  attempt(node: string, facts: Partial<ShadowFacts['attempt']> = {}) {
    const attempt = { id: node, version: '2.0.0', bootId: `${node}1`, policy: 'default', inherited: false };
    return this.set('shadow', node, { attempt: { ...attempt, outcome: undefined, ...facts } });
  }

  cordon(node: string, policy = 'default') {
    return this.attempt(node, { policy }).operatorMarks(node, ['cordon']);
  }

  permit(node: string, bootId = `${node}1`) {
    return this.set('shadow', node, { permit: { attempt: node, bootId } });
  }

  reboot(node: string, fault?: ReleaseFault) {
    const { hosts } = this.judge.world;
    const boot = { bootId: `${node}2`, version: '2.0.0', fault, fellBackFrom: undefined };
    hosts.recorded({ time: 1, node, event: 'reboot', version: '1.0.0', bootId: `${node}1` });
    hosts.booted(
      node,
      fault === 'boot-fails' ? { ...boot, version: '1.0.0', fault: undefined, fellBackFrom: '2.0.0' } : boot,
    );
    return this.set('node', node, { bootId: boot.bootId });
  }

  update(node: string, fault?: ReleaseFault) {
    this.cordon(node).permit(node).reboot(node, fault).operatorMarks(node, []);
    return fault === 'pods-crash' ? this.set('pod', node, { node, crashing: true, mayStay: true }) : this;
  }

  broken(...rebooted: string[]) {
    for (const change of this.#changes.toSorted((a, b) => b.kind.localeCompare(a.kind))) this.judge.change(change);
    const reboots = rebooted.map((node) => ({ node, bootId: `${node}1`, time: 5 }));
    return this.judge.verdict(Infinity, reboots).map(({ promise }) => promise);
  }
}

type Case = [string, (story: Story) => Story];
const APISERVER = { account: 'apiserver', resource: 'bottlerocketshadows/status' };

describe('the referee accepts', () => {
  test.each<Case>([
    ['a rollout', (s) => s.update('a').attempt('a', { outcome: 'Succeeded' }).update('b').update('c')],
    ['a drain', (s) => s.set('pod', 'p', {}).cordon('a').set('pod', 'p', undefined).permit('a')],
    ['an uncordon by hand just before the permit', (s) => s.cordon('a').set('node', 'a', { marks: [] }).permit('a')],
    [
      'a replacement that tolerates the cordon',
      (s) =>
        s
          .set('pod', 'p', {})
          .cordon('a')
          .set('pod', 'q', { toleratesCordon: true })
          .set('pod', 'p', undefined)
          .permit('a'),
    ],
    [
      "others' cordons",
      (s) =>
        s
          .set('node', 'b', { marks: ['cordon'] })
          .update('a')
          .set('node', 'b', { marks: [] }),
    ],
    [
      "the lifting of upstream's marks",
      (s) =>
        s
          .set('node', 'a', { marks: ['loadBalancer'] })
          .set('node', 'a', { recorded: ['loadBalancer'], adopted: ['loadBalancer'] })
          .operatorMarks('a', []),
    ],
    ["a policy's budget", (s) => s.set('policy', 'p', { maxUnavailable: '67%' }).cordon('a').cordon('b')],
    ['separate budgets', (s) => s.set('policy', 'p', { name: 'p', maxUnavailable: '1' }).cordon('a').cordon('b', 'p')],
    [
      'a budget that was lowered just before the cordon',
      (s) =>
        s
          .set('policy', 'p', { maxUnavailable: '2' })
          .cordon('a')
          .attempt('b')
          .set('policy', 'p', undefined)
          .cordon('b'),
    ],
    ['an expedite', (s) => s.set('ledger', 'l', { expediteBudget: 2 }).cordon('a').cordon('b')],
    ['a slot released by a retry', (s) => s.cordon('a').set('shadow', 'a', { retry: true }).cordon('b')],
    ['a resume', (s) => s.update('a', 'boot-fails').set('ledger', 'l', { overridden: true }).update('b')],
    ['one bad host among good ones', (s) => s.update('a').update('b', 'boot-fails').update('c')],
    ['two nodes whose pods crash', (s) => s.update('a', 'pods-crash').update('b', 'pods-crash')],
    ['a report', (s) => s.write({ ...APISERVER, request: { metadata: { uid: 'u' }, status: { host: {} } } })],
  ])('%s', (_name, tell) => {
    expect(tell(new Story()).broken()).toEqual([]);
  });

  test('what it cannot know, having lost events', () => {
    const story = new Story().attempt('a').permit('a');
    story.judge.gap({ after: 6, through: 8, endedAt: 9 });
    expect(story.broken('b')).toEqual([]);
  });
});

describe('the referee reports', () => {
  test.each<[number, ...Case]>([
    [1, 'a permit with no cordon', (s) => s.attempt('a').permit('a')],
    [1, 'a permit before the drain', (s) => s.set('pod', 'p', {}).cordon('a').permit('a').set('pod', 'p', undefined)],
    [1, 'an uncordon before the reboot lands', (s) => s.cordon('a').permit('a').operatorMarks('a', []).reboot('a')],
    [1, 'a deleted pod', (s) => s.write({ verb: 'delete', resource: 'pods' })],
    [2, 'two cordons', (s) => s.cordon('a').cordon('b')],
    [
      2,
      "a ledger that overstates the controller's setting",
      (s) => s.set('pod', 'p', { budgetSetting: '1' }).set('ledger', 'l', { defaultBudget: 5 }).cordon('a').cordon('b'),
    ],
    [3, 'a second reboot', (s) => s.cordon('a').permit('a').reboot('a').permit('a', 'a2')],
    [3, 'a success with no reboot', (s) => s.attempt('a', { outcome: 'Succeeded', version: '1.0.0' })],
    [3, 'a fallback called a success', (s) => s.update('a', 'boot-fails').attempt('a', { outcome: 'Succeeded' })],
    [
      4,
      "a lifted cordon that was somebody else's",
      (s) =>
        s
          .set('node', 'a', { marks: ['cordon'] })
          .operatorMarks('a', ['cordon'])
          .operatorMarks('a', []),
    ],
    [4, 'a mark with no record', (s) => s.operatorMarks('a', ['karpenter'], [])],
    [6, 'a second node for a release that cannot boot', (s) => s.update('a', 'boot-fails').update('b', 'boot-fails')],
    [
      6,
      'a third node for a release that crashes pods',
      (s) => s.update('a', 'pods-crash').update('b', 'pods-crash').update('c', 'pods-crash'),
    ],
    [6, 'an update to a halted version', (s) => s.set('ledger', 'l', { halted: ['2.0.0'] }).update('a')],
    [8, "a write to the controller's status", (s) => s.write({ ...APISERVER, request: { status: { reason: 'x' } } })],
    [8, "a report in another node's shadow", (s) => s.set('shadow', 'a', { reportedBootId: 'b1' })],
  ])('promise %d for %s', (promise, _name, tell) => {
    expect(tell(new Story()).broken()).toEqual([promise]);
  });

  test('promise 1 for a reboot with no permit', () => {
    expect(new Story().update('a').broken('a', 'b')).toEqual([1]);
  });

  test('promises 4 and 7 for what a settled cluster leaves undone', () => {
    const story = new Story().operatorMarks('a', ['cordon']).set('shadow', 'b', { outdated: true });
    story.broken();
    expect([...unfinishedBusiness(story.judge.world)].map(({ promise }) => promise)).toEqual([4, 7]);
  });
});
