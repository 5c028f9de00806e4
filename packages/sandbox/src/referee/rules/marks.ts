import { MARKS } from '../facts.ts';
import type { Rule } from './rule.ts';

/** Promise 4. A mark is the operator's if the operator's write put it there, whatever its annotation says later. */
export function marksAreOwned(): Rule {
  const foreign = new Set<string>();
  return function* (change, world) {
    if (change.kind !== 'node' || !change.after) return;
    const { before, after, revision, uid } = change;
    for (const mark of after.marks) {
      const byOperator = world.operatorWrote(revision, MARKS[mark]);
      const isRecorded = after.recorded.includes(mark);
      const isNew = !before?.marks.includes(mark);
      if (isNew && byOperator && !isRecorded) {
        yield { promise: 4, message: `The operator put its ${mark} mark on ${after.name} and kept no record of it.` };
      } else if (isNew && !isRecorded && mark !== 'taint') {
        foreign.add(`${uid} ${mark}`);
      }
      if (isRecorded && (world.blind || after.adopted.includes(mark))) foreign.delete(`${uid} ${mark}`);
    }
    for (const mark of before?.marks ?? []) {
      if (after.marks.includes(mark)) continue;
      if (foreign.delete(`${uid} ${mark}`) && world.operatorWrote(revision, MARKS[mark])) {
        yield { promise: 4, message: `The operator lifted somebody else's ${mark} mark from ${after.name}.` };
      }
    }
  };
}
