import type { HostSettings } from '@brupop/models/host';
import { paragraph, sections, table } from '../terminal/layout.ts';
import { type Line, toned } from '../terminal/line.ts';
import { counted } from '../terminal/phrases.ts';
import type { NodeCleanup } from './decide.ts';

export interface NodeReport extends Omit<NodeCleanup, 'withdrawPermit' | 'patch'> {
  node: string;
  lifted: string[];
}

const DISARM = '        apiclient raw -m POST -u /actions/deactivate-update';

export function isLeftOver({ rebootPending, armed, settingsToRestore }: NodeReport): boolean {
  return rebootPending || armed || settingsToRestore !== undefined;
}

/** The value comes from an agent, and somebody will paste this into a root shell. */
function restoreCommand({ version_lock: lock, ignore_waves: ignoreWaves }: HostSettings): string {
  const word = /^[\w.+-]+$/.test(lock) ? lock : `'${lock.replaceAll("'", String.raw`'\''`)}'`;
  return `apiclient set updates.version-lock=${word} updates.ignore-waves=${String(ignoreWaves)}`;
}

function leftOver({ node, rebootPending, armed, settingsToRestore }: NodeReport, width: number): Line[] {
  const warning = (text: string): Line[] => paragraph(`${node} ${text}`, width, [toned('warn', 'left: ')]);
  return [
    ...(rebootPending
      ? warning('may still reboot, so it keeps its marks. Run this again once it is back, or use --force.')
      : []),
    ...(armed ? [...warning('will start another version on its next reboot. To undo that, run on it:'), DISARM] : []),
    ...(settingsToRestore
      ? [
          ...warning('has changed update settings. If its agent is gone, run on it:'),
          `        ${restoreCommand(settingsToRestore)}`,
        ]
      : []),
  ];
}

export function cleanupView({ dryRun, nodes }: { dryRun: boolean; nodes: NodeReport[] }, width: number): Line[] {
  if (nodes.length === 0) return ['Nothing to clean up: no Node carries a mark of the operator.'];
  const rows = nodes.filter(({ lifted }) => lifted.length > 0).map(({ node, lifted }) => [node, lifted.join(', ')]);
  return sections(
    table(rows, width, ['NODE', dryRun ? 'WOULD LIFT' : 'LIFTED']),
    nodes.flatMap((report) => leftOver(report, width)),
    [dryRun ? 'Nothing was changed.' : `Cleaned up ${counted(rows.length, 'node')}.`],
  );
}
