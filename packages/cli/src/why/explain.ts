import type { NodeView } from '@brupop/controller/fleet/fleet';
import type { Verdict } from '@brupop/controller/plan/types';
import type { Attempt } from '@brupop/models/attempt';
import { INTERFACE_VERSION, Label } from '@brupop/models/names';
import type { ReasonClass } from '@brupop/models/reasons';
import type { Shadow } from '@brupop/models/shadow';
import { adviceFor, classOf } from '../terminal/phrases.ts';
import type { Finding } from './agent-absence.ts';

export interface Link {
  reason: string;
  class: ReasonClass;
  message: string;
  /** What lies behind the message. */
  cause?: string;
  advice?: string;
}

/** What `why -o json` prints. */
export interface NodeExplanation {
  node: string;
  policy?: string;
  version?: string;
  target?: string;
  queue?: { position: number; length: number };
  slotSince?: string;
  /** The first holds now; the others would hold the node back next. */
  reasons: Link[];
  lastAttempt?: Pick<Attempt, 'version' | 'from_version' | 'outcome' | 'cause' | 'message' | 'times'>;
}

export interface NodeFacts {
  node: NodeView;
  shadow: Shadow | undefined;
  verdict: Verdict | undefined;
  queue: readonly string[];
  /** Whether the reason in the shadow is kept current. */
  controllerLeads: boolean;
}

function notLabelled({ name, labels, version }: NodeView): Link {
  const link = { reason: 'NotLabelled', class: classOf('NotLabelled') };
  if (version === undefined) return { ...link, message: 'The node does not run Bottlerocket, so it is left alone.' };
  const value = labels[Label.interfaceVersion];
  const command = `kubectl label node ${name} ${Label.interfaceVersion}=${INTERFACE_VERSION}`;
  return value === undefined
    ? { ...link, message: 'The node has not opted in to updates.', advice: `Run \`${command}\`.` }
    : {
        ...link,
        message: `The label ${Label.interfaceVersion} is "${value}", and has to be ${INTERFACE_VERSION}.`,
        advice: `Run \`${command} --overwrite\`.`,
      };
}

function chainOf({ node, shadow, verdict, controllerLeads }: NodeFacts): Link[] {
  if (!verdict) return [notLabelled(node)];
  // Only the controller knows what evictions and gates have answered, so its word goes first.
  const { reason, message = '' } = shadow?.status ?? {};
  const published = controllerLeads && reason ? [{ reason, message }] : [];
  const [planned, ...further] = verdict.reasons;
  const moot =
    published.length > 0 && (planned.reason === reason || ['working', 'done'].includes(classOf(planned.reason)));
  return [
    ...published,
    ...(moot ? [] : [planned]),
    ...further.filter((next) => next.message !== published[0]?.message),
  ].map((link) => ({ ...link, class: classOf(link.reason), advice: adviceFor(link.reason, node.name) }));
}

function outcomeOf({ version, from_version, outcome, cause, message, times }: Attempt): NodeExplanation['lastAttempt'] {
  return { version, from_version, outcome, cause, message, times };
}

export function explainNode(facts: NodeFacts): NodeExplanation {
  const { node, shadow, verdict, queue } = facts;
  const position = queue.indexOf(node.name) + 1;
  const attempt = shadow?.spec.attempt;
  return {
    node: node.name,
    policy: verdict?.policy,
    version: verdict?.current ?? node.version,
    target: verdict?.target,
    queue: position > 0 ? { position, length: queue.length } : undefined,
    slotSince: verdict?.slotSince === undefined ? undefined : new Date(verdict.slotSince).toISOString(),
    reasons: chainOf(facts),
    lastAttempt: attempt?.outcome && outcomeOf(attempt),
  };
}

const isAboutAgent = ({ reason }: Link): boolean => reason === 'AgentMissing' || reason === 'AgentSilent';

export function lacksAgent({ reasons }: NodeExplanation): boolean {
  return reasons.some(isAboutAgent);
}

export function withAgentFinding(explanation: NodeExplanation, finding: Finding | undefined): NodeExplanation {
  const found = finding ?? {
    advice: 'Nothing keeps the pod away, so it should start soon. If not, run `brupop doctor`.',
  };
  return {
    ...explanation,
    reasons: explanation.reasons.map((link) => (isAboutAgent(link) ? { ...link, ...found } : link)),
  };
}
