import type { Purpose } from '@brupop/models/attempt';
import type { Explanation } from '@brupop/models/reasons';
import type { Freeze, Opening, Rules } from '../../policy/rules.ts';
import type { Context } from '../context.ts';
import { wholeSeconds } from '../wording.ts';

const TRIGGER_GRACE_MS = 2_000;
/** A new leader also honours a trigger that fired while nobody led. */
const TRIGGER_GRACE_AFTER_FAILOVER_MS = 30_000;

/** Whether a policy's drains may start now, and when that changes. */
export interface Calendar {
  window: Opening;
  freeze: Freeze | undefined;
  /** By the purpose of the attempt. */
  holds: Record<Purpose, readonly Explanation[]>;
}

export function calendarOf(context: Context, rules: Rules): Calendar {
  const window = windowAt(context, rules, context.now);
  context.reached((window.open ? window.closesAt : window.opensAt) ?? Infinity);
  const freeze = rules.freezes.filter(({ from, until }) => context.reached(from) && !context.reached(until))[0];

  const frozen: Explanation[] = [];
  if (freeze) {
    const why = freeze.reason ? `: ${freeze.reason}` : '.';
    frozen.push({ reason: 'Frozen', message: `Frozen until ${wholeSeconds(freeze.until)}${why}` });
  }
  const shut: Explanation[] = [];
  if (!window.open) {
    const next =
      window.opensAt === undefined
        ? 'No window will open again.'
        : `The next window opens at ${wholeSeconds(window.opensAt)}.`;
    shut.push({ reason: 'OutsideWindow', message: next });
  }
  return { window, freeze, holds: { Update: [...frozen, ...shut], Expedite: frozen, Rollback: [] } };
}

function windowAt(context: Context, { schedule }: Rules, time: number): Opening {
  switch (schedule.kind) {
    case 'always':
      return { open: true };
    case 'windows':
      return schedule.at(time);
    case 'trigger': {
      if (context.ledger.triggered) return { open: true };
      const justElected = context.now - context.fleet.operator.upSince < TRIGGER_GRACE_MS;
      const firing = schedule.nextAfter(time - (justElected ? TRIGGER_GRACE_AFTER_FAILOVER_MS : TRIGGER_GRACE_MS));
      if (firing === undefined || firing > time) return { open: false, opensAt: firing };
      context.reached(context.now + TRIGGER_GRACE_MS);
      return { open: true };
    }
  }
}

/** The current opening or, while shut or frozen, the next one that no freeze covers. */
export function nextOpening(context: Context, rules: Rules, at = context.now): Opening {
  let time = at;
  // Each round passes one freeze, and the last finds none.
  for (let round = 0; round <= rules.freezes.length; round++) {
    const window = windowAt(context, rules, time);
    const start = window.open ? time : window.opensAt;
    if (start === undefined) break;
    const freeze = rules.freezes.find(({ from, until }) => from <= start && start < until);
    if (freeze) {
      time = freeze.until;
      continue;
    }
    const ends = [window.closesAt ?? Infinity, ...rules.freezes.map(({ from }) => from).filter((from) => from > start)];
    const closesAt = Number.isFinite(Math.min(...ends)) ? Math.min(...ends) : undefined;
    return start === at ? { open: true, closesAt } : { open: false, opensAt: start, closesAt };
  }
  return { open: false };
}
