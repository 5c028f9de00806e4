import type { AttemptTimes } from '@brupop/models/attempt';

/** Each phase begins at its mark, and lasts until the next mark that the attempt reached. */
const PHASE_STARTS = [
  ['stage', 'started'],
  ['queue', 'staged'],
  ['prepare', 'slot'],
  ['drain', 'cordoned'],
  ['reboot', 'permitted'],
  ['health', 'returned'],
] as const satisfies readonly (readonly [string, keyof AttemptTimes])[];

export type TimedPhase = (typeof PHASE_STARTS)[number][0];
export const TIMED_PHASES: readonly TimedPhase[] = PHASE_STARTS.map(([phase]) => phase);

export interface PhaseDuration {
  phase: TimedPhase;
  ms: number;
}

/** The phases that an ended attempt went through, in order. */
export function phaseDurations(times: AttemptTimes): PhaseDuration[] {
  const reached = PHASE_STARTS.map(([phase, mark]) => ({ phase, at: Date.parse(times[mark] ?? '') })).filter(
    ({ at }) => !Number.isNaN(at),
  );
  const ended = Date.parse(times.ended ?? '');
  return reached.flatMap(({ phase, at }, index) => {
    const until = reached[index + 1]?.at ?? ended;
    // Two leaders' clocks may disagree, so a later mark can bear an earlier time.
    return Number.isNaN(until) ? [] : [{ phase, ms: Math.max(0, until - at) }];
  });
}
