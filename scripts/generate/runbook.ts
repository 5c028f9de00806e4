import { type ReasonClass, REASONS } from '@brupop/models/reasons';
import { type Alert, ALERTS } from './alerts.ts';
import { GENERATED } from './chart-files.ts';

const CLASSES: Record<ReasonClass, string> = {
  failed: 'An attempt went wrong.',
  blocked: 'Something outside the operator has to change.',
  waiting: 'The node goes ahead by itself when its turn comes.',
  working: 'An attempt is moving.',
  done: 'There is nothing to do.',
};

function alertSection({ name, expr, for: pending, severity, meaning, steps }: Alert): string {
  return [
    `### ${name}`,
    meaning,
    steps.map((step, index) => `${index + 1}. ${step}`).join('\n'),
    `Severity ${severity}, after ${pending} of:`,
    `\`\`\`promql\n${expr}\n\`\`\``,
  ].join('\n\n');
}

function classSection([kind, meaning]: [string, string]): string {
  const rows = Object.entries(REASONS)
    .filter(([, info]) => info.class === kind)
    .map(([reason, info]) => `| \`${reason}\` | ${info.meaning} | ${info.advice} |`);
  const table = ['| Reason | Meaning | What to do |', '|---|---|---|', ...rows].join('\n');
  return [`### ${kind.charAt(0).toUpperCase()}${kind.slice(1)}`, meaning, table].join('\n\n');
}

export function runbook(): string {
  return [
    `<!-- ${GENERATED} -->`,
    '# Runbook',
    'What to do about each [alert](#alerts) and each [reason](#reasons). Start with `brupop status`, then ' +
      '`brupop why NODE`. [Monitoring](monitoring.md) says how to turn the alerts on.',
    '## Alerts',
    ...ALERTS.map(alertSection),
    '## Reasons',
    'Every labelled node has one reason, in the `Reason` column of `kubectl -n brupop-bottlerocket-aws get brs`. ' +
      'The message beside it names the pod, budget, error or slot holder.',
    ...Object.entries(CLASSES).map(classSection),
  ].join('\n\n');
}
