import { Command } from 'commander';
import type { DemoFlags } from './run.ts';

export function demoCommand(): Command {
  return new Command('demo')
    .summary('Watch five local nodes update, in a minute')
    .description(
      'Start a real Kubernetes control plane on this machine, with the operator and five simulated Bottlerocket nodes, publish a release, and show it roll out. It needs no root, and leaves your kubeconfig alone.',
    )
    .option('--bad-release', 'publish one that crashes pods, to see the halt and the rollback')
    .option('--keep', 'leave the cluster running afterwards, to try commands on it')
    .action(async (flags: DemoFlags) => (await import('./run.ts')).runDemo(flags));
}
