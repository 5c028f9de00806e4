import { runHistories } from '../simulation/run.ts';

const [count = 0, seed = 0] = process.argv.slice(2).map(Number);
process.stdout.write(JSON.stringify(runHistories({ count, seed })));
