import type { OperatorWrite } from './audit.ts';
import type { Change, Gap, Violation } from './facts.ts';
import { oneBootPerAttempt, successIsReal } from './rules/attempts.ts';
import { withinBudget } from './rules/budget.ts';
import { cordonOutlastsReboot, permitFollowsDrain } from './rules/drained.ts';
import { marksAreOwned } from './rules/marks.ts';
import { badReleaseStops, haltHolds } from './rules/reach.ts';
import { newPermit, type Rule } from './rules/rule.ts';
import { judgeWrite, reportsAreOwn } from './rules/writes.ts';
import { World } from './world.ts';

export interface RebootRequest {
  node: string;
  bootId: string;
  time: number;
}

/** Replays the evidence in the order in which it happened, so that a late watch cannot change a verdict. No I/O. */
export class Judge {
  readonly world = new World();
  readonly #rules: Rule[] = [
    permitFollowsDrain(),
    cordonOutlastsReboot(),
    withinBudget(),
    oneBootPerAttempt(),
    successIsReal,
    marksAreOwned(),
    badReleaseStops(),
    haltHolds(),
    reportsAreOwn,
  ];
  readonly #gaps: Gap[] = [];
  readonly #permittedBoots = new Set<string>();
  #changes: Change[] = [];
  readonly #found: Violation[] = [];

  change(change: Change): void {
    this.#changes.push(change);
    const permit = newPermit(change);
    if (permit) this.#permittedBoots.add(permit.bootId);
  }

  gap(gap: Gap): void {
    this.#gaps.push(gap);
  }

  write(write: OperatorWrite): void {
    if (write.revision !== undefined) this.world.operatorPatches.set(write.revision, JSON.stringify(write.request));
    this.#found.push(...judgeWrite(write));
  }

  /** What is new, given every change up to `revision` and the reboots that were asked for before it. */
  verdict(revision: number, reboots: readonly RebootRequest[]): Violation[] {
    const due = this.#changes.filter((change) => change.revision <= revision).sort((a, b) => a.revision - b.revision);
    this.#changes = this.#changes.filter((change) => change.revision > revision);
    for (const change of due) this.#replay(change);

    for (const { node, bootId, time } of reboots) {
      if (this.#permittedBoots.has(bootId) || this.#gaps.some(({ endedAt }) => time < endedAt)) continue;
      this.#found.push({ promise: 1, message: `${node} was told to reboot with no permit for that boot.` });
    }
    return this.#found.splice(0);
  }

  #replay(change: Change): void {
    const { world } = this;
    world.blind = this.#gaps.some(({ after, through }) => after < change.revision && change.revision <= through);
    world.apply(change);
    const found = this.#rules.flatMap((rule) => [...rule(change, world)]);
    if (!world.blind) this.#found.push(...found);
    world.operatorPatches.delete(change.revision);
  }
}
