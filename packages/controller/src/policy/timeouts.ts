import type { ControllerDefaults } from '@brupop/models/ledger';
import { DEFAULT_TIMEOUTS, type Timeouts } from '@brupop/models/timeouts';

export function timeoutsOf(defaults: ControllerDefaults): Timeouts {
  return { ...DEFAULT_TIMEOUTS, ...defaults.timeouts };
}
