import type { ControllerDefaults } from '@brupop/models/ledger';
import { DAY, HOUR, parseTimeOfDay } from './calendar.ts';
import { cronSchedule } from './cron.ts';
import { PolicyError } from './errors.ts';
import type { Schedule } from './rules.ts';
import { UTC } from './time-zone.ts';
import { describeWindow, EVERY_DAY, type Window, windowSchedule } from './windows.ts';

export interface DescribedSchedule {
  schedule: Schedule;
  description: string;
}

export const ALWAYS_OPEN: DescribedSchedule = { schedule: { kind: 'always' }, description: 'always open' };

export function describedWindows(windows: readonly Window[]): DescribedSchedule {
  return { schedule: windowSchedule(windows), description: windows.map(describeWindow).join('; ') };
}

function startAndStop({ start, stop }: { start: string; stop: string }): DescribedSchedule {
  const [startMs, stopMs] = [start, stop].map(parseTimeOfDay);
  if (startMs === undefined || stopMs === undefined) throw new PolicyError(`${start} to ${stop} are not times of day`);
  // Upstream's chart has 0:0:0 for both, to mean that there is no window.
  if (startMs === 0 && stopMs === 0) return ALWAYS_OPEN;
  // Upstream reads any other equal pair as the rest of that hour.
  const durationMs = (stopMs - startMs + DAY) % DAY || HOUR - (startMs % HOUR);
  return describedWindows([{ days: EVERY_DAY, startMs, durationMs, zone: UTC }]);
}

/**
 * The schedule of a policy without windows. Cron wins over start and stop, as upstream, unless it matches every
 * second: that is the chart's default, and must not cancel a window that somebody took the trouble to set.
 */
export function defaultSchedule({ cron, window }: ControllerDefaults): DescribedSchedule {
  const schedule = cron === undefined ? ALWAYS_OPEN.schedule : cronSchedule(cron);
  if (schedule.kind === 'always') return window ? startAndStop(window) : ALWAYS_OPEN;
  return { schedule, description: `cron ${schedule.kind === 'trigger' ? 'trigger' : 'window'} ${cron} UTC` };
}
