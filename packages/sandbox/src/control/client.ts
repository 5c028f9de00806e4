import { once } from 'node:events';
import { readlink } from 'node:fs/promises';
import { type IncomingMessage, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { errorCode } from '@brupop/runtime/errors';
import { SandboxError } from '../errors.ts';
import { type SandboxFiles, shellQuote } from '../files.ts';
import type { ControlReply, ControlRequest } from './protocol.ts';

const TIMEOUT_MS = 30_000;
const NOBODY_THERE = ['ENOENT', 'ENOTDIR', 'ECONNREFUSED'];

/** Undefined if no sandbox runs there. */
async function exchange(files: SandboxFiles, body: ControlRequest): Promise<ControlReply | undefined> {
  try {
    // The link itself may have too long a path for a socket.
    const socketPath = await readlink(files.control);
    const call = request({ socketPath, method: 'POST', agent: false, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const [response] = (await once(call.end(JSON.stringify(body)), 'response')) as [IncomingMessage];
    return (await json(response)) as ControlReply;
  } catch (error) {
    if (NOBODY_THERE.includes(errorCode(error) ?? '')) return undefined;
    throw new SandboxError(`The sandbox in ${files.dir} does not answer`, { cause: error });
  }
}

export async function isRunning(files: SandboxFiles): Promise<boolean> {
  return (await exchange(files, { command: 'ping' })) !== undefined;
}

export async function tellSandbox(files: SandboxFiles, body: ControlRequest): Promise<void> {
  const reply = await exchange(files, body);
  if (reply === undefined) {
    const start = `brupop sandbox up --dir ${shellQuote(files.dir)}`;
    throw new SandboxError(`No sandbox is running in ${files.dir}. Start one with: ${start}`);
  }
  if (reply.error !== undefined) throw new SandboxError(reply.error);
}
