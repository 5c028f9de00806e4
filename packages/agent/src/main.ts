import { runProgram } from '@brupop/runtime/program';
import { runAgent } from './run-agent.ts';
import { agentOptions } from './settings.ts';

runProgram('agent', ({ env, log, signal }) => runAgent({ ...agentOptions(env), log }, signal));
