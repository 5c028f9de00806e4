import { writeFile } from 'node:fs/promises';
import { availableParallelism, cpus } from 'node:os';
import { resolve } from 'node:path';
import { kubernetesTools, nodeBinary, tool } from '@brupop/sandbox/tools/tools';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { benchAgent } from './agent.ts';
import type { Entrant } from './pace/contender.ts';
import { PACE_MEASURES } from './pace/pace.ts';
import { leaveTheNetwork, parsePeer } from './peers/peers.ts';
import { switchFrom } from './peers/switch.ts';
import { type Row, table } from './report.ts';
import { benchManyPods } from './scale/many-pods.ts';
import { benchScale } from './scale/scale.ts';

interface Options {
  peer: Entrant[];
  sizes: number[];
  profile?: string;
  json?: string;
}

function parseSizes(text: string): number[] {
  const sizes = text.split(',').map(Number);
  if (sizes.every((size) => Number.isInteger(size) && size >= 1 && size <= 10_000)) return sizes;
  throw new InvalidArgumentError('Give numbers of nodes from 1 to 10000, such as 50,500.');
}

const progress = (line: string): void => console.error(line);

const PARTS: Record<string, (options: Options) => Promise<Row[]>> = {
  ...Object.fromEntries(
    Object.entries(PACE_MEASURES).map(([name, measure]) => [name, ({ peer }: Options) => measure(peer, progress)]),
  ),
  async switch({ peer }) {
    const upstream = peer.find(({ name }) => name === 'upstream');
    return upstream ? switchFrom(upstream, progress) : [];
  },
  agent: benchAgent,
  pods: () => benchManyPods(progress),
  scale: ({ sizes, profile }) => benchScale({ sizes, progress, profileDir: profile && resolve(profile) }),
};

const command = new Command('npm run bench --')
  .description('Measures the operator against its targets, and beside any peers. Exits with 1 if a target is missed.')
  .addArgument(new Argument('[parts...]', 'what to measure; all by default').choices(Object.keys(PARTS)))
  .option(
    '--peer <NAME=DIR>',
    'also run upstream or kured, from programs built elsewhere',
    (text, earlier: Entrant[]) => [...earlier, parsePeer(text)],
    [],
  )
  .option('--sizes <counts>', 'the fleets for `scale`', parseSizes, [50, 500, 5000])
  .option('--profile <dir>', 'keep the logs of `scale` there, with CPU profiles')
  .option('--json <file>', 'also write the rows there')
  .parse();
const options = command.opts<Options>();

if (options.peer.length > 0) {
  await Promise.all([kubernetesTools({ progress }), nodeBinary({ progress }), tool('helm', { progress })]);
  leaveTheNetwork();
}

const rows: Row[] = [];
for (const name of command.args.length > 0 ? command.args : Object.keys(PARTS)) {
  rows.push(...((await PARTS[name]?.(options)) ?? []));
  if (options.json) await writeFile(options.json, JSON.stringify(rows, undefined, 2));
}
console.log(`${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown processor'}\n\n${table(rows)}`);
process.exit(rows.some(({ met }) => met === false) ? 1 : 0);
