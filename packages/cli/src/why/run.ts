import type { Command } from 'commander';
import { connect } from '../cluster/connect.ts';
import { requireNode } from '../node-names.ts';
import { previewPlan, readPreviewInput } from '../plan/preview.ts';
import { type DataFormat, printResult } from '../terminal/print.ts';
import { explainAgent } from './agent-absence.ts';
import { readAgentEvidence } from './agent-evidence.ts';
import { explainNode, lacksAgent, withAgentFinding } from './explain.ts';
import { whyView } from './view.ts';

export interface WhyFlags {
  output?: DataFormat;
}

export async function runWhy(typed: string, flags: WhyFlags, command: Command): Promise<void> {
  const connection = await connect(command);
  const input = await readPreviewInput(connection);
  const { nodes, shadows } = input.fleet;
  const node = requireNode(typed, nodes);
  const now = Date.now();
  const { verdicts, queue } = previewPlan(input, now);

  const { name } = node;
  let explanation = explainNode({
    node,
    shadow: shadows.get(name),
    verdict: verdicts.get(name),
    queue,
    controllerLeads: input.controllerLeads,
  });
  if (lacksAgent(explanation)) {
    explanation = withAgentFinding(explanation, explainAgent(node, await readAgentEvidence(connection, name)));
  }
  await printResult(flags.output, explanation, (value, width) => whyView(value, now, width));
}
