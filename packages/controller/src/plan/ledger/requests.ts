import { Annotation } from '@brupop/models/names';
import type { Context } from '../context.ts';
import { withoutPrefix } from '../versions.ts';
import { excuse, updateRelease } from './releases.ts';

const EVERY_HALT = new Set(['all', 'true', '']);

/** Carries out what people have asked for by annotating the ledger. Returns the annotations that are done with. */
export function applyRequests(context: Context): string[] {
  const { annotations } = context.fleet.ledger;
  const consumed: string[] = [];

  const resumed = annotations[Annotation.resume];
  if (resumed !== undefined) {
    const all = EVERY_HALT.has(resumed.trim().toLowerCase());
    resume(context, all ? Object.keys(context.ledger.halts) : resumed.split(/[\s,]+/).map(withoutPrefix));
    consumed.push(Annotation.resume);
  }

  const { rollback } = context;
  if (rollback) {
    const message = `A rollback to ${rollback.to} was asked for.`;
    const halt = context.ledger.halts[rollback.from] ?? { since: context.timestamp, cause: 'Halted', message };
    context.ledger.halts[rollback.from] = { ...halt, rollback_to: rollback.to };
    consumed.push(Annotation.rollback);
  }

  if (context.expediteExpired) consumed.push(Annotation.expedite);
  return consumed;
}

function resume(context: Context, versions: readonly string[]): void {
  const { ledger, fleet } = context;
  for (const version of versions.filter((candidate) => candidate in ledger.halts)) {
    updateRelease(context, version, () => ({ recent: '', failed: [], resumed: context.timestamp }));
    // Whoever resumes has seen these crash, and they would halt the version again at once.
    excuse(
      context,
      version,
      fleet.crashingPods.flatMap((pod) => pod.owner?.uid ?? []),
    );
  }
  ledger.halts = Object.fromEntries(Object.entries(ledger.halts).filter(([version]) => !versions.includes(version)));
}
