import type { NodeView } from '@brupop/controller/fleet/fleet';
import type { Shadow, ShadowStatus } from '@brupop/models/shadow';
import { describe, expect, it } from '@jest/globals';
import { render } from '../terminal/line.ts';
import { decideCleanup } from './decide.ts';
import { cleanupView } from './view.ts';

const NODE = {
  bootId: 'now',
  unschedulable: true,
  marks: { cordon: 'ours' },
  labels: {},
  annotations: {},
  taints: [],
} as unknown as NodeView;

function permitted(status: { [Key in keyof ShadowStatus]: object }) {
  return { spec: { permit: { boot_id: 'now' } }, status } as Shadow;
}

describe('cleaning up a cordoned node', () => {
  it.each([
    ['nobody has claimed', {}],
    ['was claimed in an earlier boot', { claim: { boot_id: 'before', stage: 'RebootRequested' } }],
    ['the agent has given back', { claim: { boot_id: 'now', stage: 'Released' } }],
  ])('withdraws a permit that %s, and uncordons', (_name, status) => {
    expect(decideCleanup(NODE, permitted(status), false)).toMatchObject({
      withdrawPermit: true,
      patch: { spec: { unschedulable: null } },
      rebootPending: false,
    });
  });

  it.each([
    { claim: { boot_id: 'now', stage: 'Claimed' } },
    { claim: { boot_id: 'now', stage: 'RebootRequested' } },
    { host: { boot_id: 'now', claiming: 'a-1' } },
  ])('keeps the cordon with %j, unless forced', (status) => {
    const kept = { withdrawPermit: false, patch: undefined, rebootPending: true };
    expect(decideCleanup(NODE, permitted(status), false)).toMatchObject(kept);
    expect(decideCleanup(NODE, permitted(status), true).patch?.spec).toEqual({ unschedulable: null });
  });

  it('reports a host that is armed', () => {
    expect(decideCleanup(NODE, permitted({ host: { boot_id: 'now', armed: true } }), false).armed).toBe(true);
  });

  it("keeps an agent's text one word of the command that it suggests", () => {
    const settingsToRestore = { version_lock: "it's; odd", ignore_waves: true };
    const nodes = [{ node: 'a', lifted: [], rebootPending: false, armed: false, settingsToRestore }];
    const text = cleanupView({ dryRun: false, nodes }, 80).map((line) => render(line, false));
    expect(text.join('\n')).toContain(String.raw`version-lock='it'\''s; odd' updates.ignore-waves=true`);
  });
});
