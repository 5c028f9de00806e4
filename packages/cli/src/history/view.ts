import { latestTime } from '@brupop/controller/history/page';
import { type PhaseDuration, phaseDurations, TIMED_PHASES, type TimedPhase } from '@brupop/controller/history/phases';
import type { Outcome } from '@brupop/models/attempt';
import type { AttemptRecord } from '@brupop/models/record';
import { shortName } from '../node-names.ts';
import { indent, paragraph, sections, table, widthOf } from '../terminal/layout.ts';
import { type Line, type Span, spansOf, type Tone, toned } from '../terminal/line.ts';
import { counted, number, roughly, utc, versionChange } from '../terminal/phrases.ts';

/** Each phase has a character of its own, so that the timeline reads without colour too. */
const LOOKS: Record<TimedPhase, { glyph: string; tone: Tone }> = {
  stage: { glyph: '░', tone: 'busy' },
  queue: { glyph: '·', tone: 'dim' },
  prepare: { glyph: '-', tone: 'warn' },
  drain: { glyph: '▒', tone: 'warn' },
  reboot: { glyph: '█', tone: 'busy' },
  health: { glyph: '▓', tone: 'good' },
};

const OUTCOME_TONES: Record<Outcome, Tone> = { Succeeded: 'good', Failed: 'bad', Cancelled: 'dim' };
const WIDEST_TIMELINE = 40;
const NARROWEST_TIMELINE = 10;
/** Most nodes have nothing to do between taking a slot and the cordon, and some do not queue. */
const NEGLIGIBLE_MS = 1000;

function drawnPhases(record: AttemptRecord): PhaseDuration[] {
  return phaseDurations(record.times).filter(
    ({ phase, ms }) => ms >= NEGLIGIBLE_MS || (phase !== 'queue' && phase !== 'prepare'),
  );
}

/** The time spent on the node itself, which leaves out the wait for a slot. */
function workingTime(phases: readonly PhaseDuration[]): number {
  return phases.reduce((sum, { phase, ms }) => (phase === 'queue' ? sum : sum + ms), 0);
}

/** Every phase gets one cell and shares the rest. The queue may last for days, so it gets no share. */
function cellsOf({ phase, ms }: PhaseDuration, longestMs: number, cells: number): number {
  return phase === 'queue' ? 1 : 1 + Math.floor((ms / Math.max(1, longestMs)) * (cells - TIMED_PHASES.length));
}

function bar(step: PhaseDuration, longestMs: number, cells: number): Span {
  const { glyph, tone } = LOOKS[step.phase];
  return toned(tone, glyph.repeat(cellsOf(step, longestMs, cells)));
}

function causeView({ cause, message }: AttemptRecord, width: number, margin: string): Line[] {
  const text = [cause, message].filter(Boolean).join(': ');
  return text ? paragraph(text, width, margin) : [];
}

function footer(shown: number, records: readonly AttemptRecord[], width: number): Line[] {
  const tally = Object.keys(OUTCOME_TONES).flatMap((outcome) => {
    const count = records.filter((record) => record.outcome === outcome).length;
    return count > 0 ? `${number(count)} ${outcome.toLowerCase()}` : [];
  });
  const cut = shown < records.length ? ` These are the last ${number(shown)}; --limit shows more.` : '';
  return paragraph(`${counted(records.length, 'attempt')}: ${tally.join(', ')}.${cut}`, width);
}

/** A line for each attempt, all drawn to one scale. `records` are oldest first. */
export function fleetHistoryView(records: readonly AttemptRecord[], limit: number, width: number): Line[] {
  const shown = records.slice(-limit).map((record) => ({ record, phases: drawnPhases(record) }));
  const [heading = '', ...leads] = table(
    shown.map(({ record, phases }) => [
      toned('dim', utc(latestTime(record)).slice(11, 16)),
      shortName(record.node),
      versionChange(record.from_version, record.to_version),
      toned(OUTCOME_TONES[record.outcome], record.outcome),
      roughly(workingTime(phases)),
      '',
    ]),
    Infinity,
    ['ENDED', 'NODE', 'VERSION', 'OUTCOME', 'TOOK', ''],
  );
  const cells = Math.max(NARROWEST_TIMELINE, Math.min(WIDEST_TIMELINE, width - widthOf(heading)));
  const longest = shown.reduce((most, { phases }) => Math.max(most, workingTime(phases)), 0);
  const days = shown.map(({ record }) => utc(latestTime(record)).slice(0, 10));

  const rows = shown.flatMap(({ record, phases }, index): Line[] => [
    ...(days[index] === days[index - 1] ? [] : [[toned('bold', `${days[index] ?? ''} UTC`)]]),
    [...spansOf(leads[index] ?? ''), ...phases.map((phase) => bar(phase, longest, cells))],
    ...causeView(record, width, '       '),
  ]);
  const legend = TIMED_PHASES.filter((name) => shown.some(({ phases }) => phases.some(({ phase }) => phase === name)));
  return sections(
    [[...spansOf(heading), toned('dim', 'TIMELINE')], ...rows],
    [
      legend.flatMap((name) => [toned(LOOKS[name].tone, LOOKS[name].glyph), toned('dim', ` ${name}   `)]),
      ...footer(shown.length, records, width),
    ],
  );
}

function attemptView(record: AttemptRecord, width: number): Line[] {
  const phases = drawnPhases(record);
  const total = workingTime(phases);
  const cells = Math.min(WIDEST_TIMELINE, width - 20);
  let offset = 0;
  const steps = phases.map((step): Line => {
    const line = [step.phase.padEnd(8), roughly(step.ms).padStart(6), ' '.repeat(2 + offset), bar(step, total, cells)];
    offset += cellsOf(step, total, cells);
    return line;
  });
  const change = versionChange(record.from_version, record.to_version);
  return [
    [
      toned('bold', `${utc(Date.parse(record.times.started))}  ${change}  `),
      toned(OUTCOME_TONES[record.outcome], record.outcome),
    ],
    ...paragraph(toned('dim', `${record.purpose} under policy ${record.policy}`), width, '  '),
    ...indent(steps),
    ...causeView(record, width, '  '),
  ];
}

/** Each attempt of one node, with a line for each phase. */
export function nodeHistoryView(records: readonly AttemptRecord[], limit: number, width: number): Line[] {
  const shown = records.slice(-limit);
  return sections(...shown.map((record) => attemptView(record, width)), footer(shown.length, records, width));
}
