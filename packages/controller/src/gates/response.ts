import { z } from 'zod';
import type { GateAnswer } from '../fleet/fleet.ts';

type Judgement = Omit<GateAnswer, 'askedAt'>;

const Series = z.object({ metric: z.record(z.string(), z.string()) });

const QueryResponse = z.discriminatedUnion('status', [
  z.object({ status: z.literal('error'), error: z.string() }),
  z.object({
    status: z.literal('success'),
    warnings: z.array(z.string()).nullish(),
    data: z.discriminatedUnion('resultType', [
      z.object({ resultType: z.enum(['vector', 'matrix']), result: z.array(Series) }),
      z.object({ resultType: z.enum(['scalar', 'string']) }),
    ]),
  }),
]);

function parse(body: string): z.infer<typeof QueryResponse> | undefined {
  try {
    return QueryResponse.parse(JSON.parse(body));
  } catch {
    return undefined;
  }
}

function unanswered(detail: string): Judgement {
  return { state: 'unanswered', detail };
}

/** Without its value, which would change the node's status at every asking. */
function nameOf({ metric: { __name__: name = '', ...labels } }: z.infer<typeof Series>): string {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  return `${name}{${pairs.join(', ')}}`;
}

/** A gate opens only on a complete, successful answer with no series in it. */
export function judgeResponse(code: number, body: string): Judgement {
  const response = parse(body);
  if (response?.status === 'error') return unanswered(`Prometheus refused the query: ${response.error}`);
  if (code !== 200) return unanswered(`the server answered with HTTP ${code}`);
  if (!response) return unanswered("the answer is not from Prometheus's query API");

  const { data, warnings } = response;
  if (!('result' in data))
    return unanswered(`the query returns a ${data.resultType}, but has to return series or none`);
  const [first] = data.result.map(nameOf).sort();
  if (first !== undefined) {
    const others = data.result.length - 1;
    return { state: 'firing', detail: others === 0 ? first : `${first} and ${others} more` };
  }
  // Thanos and remote reads report a store that is down as a warning. Those about style begin with "PromQL".
  const gap = warnings?.find((warning) => !warning.startsWith('PromQL '));
  return gap === undefined ? { state: 'open', detail: '' } : unanswered(`the answer may be incomplete: ${gap}`);
}
