import type { HostClock } from '@brupop/sandbox/host/clock';

interface Appointment {
  at: number;
  callback: (() => void) | undefined;
}

/** A Saturday, 00:00 UTC. */
export const EPOCH = Date.UTC(2027, 0, 2);

/** A fake clock. Callbacks due at the same time run in the order in which they were booked. */
export class Timeline implements HostClock {
  #now = EPOCH;
  /** Latest first. It stays short, and most bookings are for the near future, so a heap would gain nothing. */
  readonly #agenda: Appointment[] = [];

  now = (): number => this.#now;

  after(ms: number, callback: () => void): () => void {
    const appointment: Appointment = { at: this.#now + Math.max(0, Math.ceil(ms)), callback };
    const agenda = this.#agenda;
    let index = agenda.length;
    for (; index > 0 && agenda[index - 1]!.at <= appointment.at; index--) agenda[index] = agenda[index - 1]!;
    agenda[index] = appointment;
    return () => (appointment.callback = undefined);
  }

  /** Runs for `ms`, or until `done`. Returns whether it was done. */
  run(ms: number, done: () => boolean = () => false): boolean {
    const end = this.#now + ms;
    while (!done()) {
      const next = this.#agenda.at(-1);
      if (!next || next.at > end) {
        this.#now = end;
        return false;
      }
      this.#agenda.pop();
      this.#now = next.at;
      next.callback?.();
    }
    return true;
  }
}
