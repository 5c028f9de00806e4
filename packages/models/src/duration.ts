const UNIT_MS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
type Unit = keyof typeof UNIT_MS;

// Lower case only: `1M` might mean a month.
const PART = String.raw`(\d{1,9}(?:\.\d{1,9})?) ?(ms|[wdhms])`;
const PARTS = new RegExp(PART, 'g');

/** Also goes into the CRD, so it keeps to what both JavaScript and RE2 understand. */
export const DURATION_PATTERN = new RegExp(`^ *(0 *|(${PART} *){1,6})$`);

/** Milliseconds from `90s`, `1h30m`, `1.5h`, `7d` or `0`. Any other bare number is refused, as it has no unit. */
export function parseDuration(text: string): number | undefined {
  if (!DURATION_PATTERN.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(PARTS)) total += Number(amount) * UNIT_MS[unit as Unit];
  return Math.round(total);
}

/** The exact length, such as `1h30m`, in a form that parseDuration reads back. Less than nothing is `0s`. */
export function formatDuration(ms: number): string {
  let rest = Math.round(ms);
  let text = '';
  for (const unit of ['d', 'h', 'm', 's', 'ms'] as const) {
    const amount = Math.floor(rest / UNIT_MS[unit]);
    if (amount <= 0) continue;
    text += `${amount}${unit}`;
    rest -= amount * UNIT_MS[unit];
  }
  return text || '0s';
}
