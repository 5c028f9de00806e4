import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { errorText } from '@brupop/runtime/errors';
import { runCampaign } from '../test/chaos/campaign.ts';
import { simulate } from '../test/chaos/histories.ts';

const USAGE = 'Usage: npm run chaos -- [--histories 100000] [--faults 500] [--seed N]';

function wholeNumber(name: string, text: string): number {
  if (!/^\s*\d{1,9}\s*$/.test(text))
    throw new Error(`--${name} must be a whole number below a billion, not "${text}".`);
  return Number(text);
}

function readOptions(): { histories: number; faults: number; seed: number } {
  try {
    const text = { type: 'string' } as const;
    const { values } = parseArgs({ options: { histories: text, faults: text, seed: text } });
    return {
      histories: wholeNumber('histories', values.histories ?? '100000'),
      faults: wholeNumber('faults', values.faults ?? '500'),
      seed: wholeNumber('seed', values.seed ?? String(randomInt(1e9))),
    };
  } catch (error) {
    console.error(`${errorText(error)}\n${USAGE}`);
    process.exit(2);
  }
}

const { histories, faults, seed } = readOptions();
console.log(`Seed ${seed}`);
const failure =
  (await simulate(histories, seed, console.log)) ??
  (faults > 0 ? await runCampaign(faults, seed, console.log) : undefined);
if (failure === undefined) console.log('Every promise was kept.');
else console.error(failure);
process.exitCode = failure === undefined ? 0 : 1;
