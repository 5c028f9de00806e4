import type { Answer, Message } from '@brupop/agent/logic/effects';
import { decideClaim } from '@brupop/apiserver/decide/claim';
import { ordersOf } from '@brupop/apiserver/decide/orders';
import { decideReport } from '@brupop/apiserver/decide/report';
import type { Shadow } from '@brupop/models/shadow';

/** The apiserver's real decision on a message, and the shadow as it stands afterwards. */
export function answerAgent(
  shadow: Shadow | undefined,
  message: Message,
  now: number,
): { answer: Answer; shadow: Shadow | undefined } {
  if (!shadow) return { answer: { kind: 'refused' }, shadow };
  const decision =
    message.route === 'report' ? decideReport(shadow, message.body, now) : decideClaim(shadow, message.body, now);
  if (decision.kind === 'refuse') return { answer: { kind: 'refused' }, shadow };
  const after = decision.kind === 'write' ? { ...shadow, status: { ...shadow.status, ...decision.status } } : shadow;
  return { answer: { kind: 'accepted', orders: ordersOf(after) }, shadow: after };
}
