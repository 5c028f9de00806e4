/** A mistake in a policy or in the schedule settings. The message tells the person who made it what to write. */
export class PolicyError extends Error {
  override name = 'PolicyError';
}
