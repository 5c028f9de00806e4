import { DAY } from './calendar.ts';
import type { Opening, Schedule } from './rules.ts';

/** A schedule that works an opening out once, and again only when it has changed or a day has passed. */
export function cachedSchedule(openingAt: (now: number) => Opening): Schedule {
  let known: { opening: Opening; from: number; until: number } | undefined;
  return {
    kind: 'windows',
    at: (now) => {
      if (!known || now < known.from || now >= known.until) {
        const opening = openingAt(now);
        const changesAt = (opening.open ? opening.closesAt : opening.opensAt) ?? Infinity;
        known = { opening, from: now, until: Math.min(changesAt, now + DAY) };
      }
      return known.opening;
    },
  };
}
