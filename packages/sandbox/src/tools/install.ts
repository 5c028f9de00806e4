import { execFile } from 'node:child_process';
import { constants, existsSync } from 'node:fs';
import { access, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { errorText } from '@brupop/runtime/errors';
import { SandboxError } from '../errors.ts';
import { downloadMicromamba, type MicromambaRelease, pinnedMicromamba } from './micromamba.ts';

const INSTALLERS = ['micromamba', 'mamba', 'conda'];

export interface InstallOptions {
  env?: NodeJS.ProcessEnv;
  /** Told of each download, since one can take minutes. */
  progress?: (message: string) => void;
  signal?: AbortSignal;
  micromamba?: MicromambaRelease;
}

export function cacheDir(env: NodeJS.ProcessEnv = process.env): string {
  if (env.BRUPOP_CACHE_DIR) return resolve(env.BRUPOP_CACHE_DIR);
  return env.XDG_CACHE_HOME ? resolve(env.XDG_CACHE_HOME, 'brupop') : join(homedir(), '.cache', 'brupop');
}

/**
 * Installs conda-forge packages together, once, and returns their `bin` folder. Each caller installs into a folder of
 * its own and the first to finish publishes a link to it, so there is no lock to go stale and no half-made folder to see.
 */
export async function install(packages: string[], options: InstallOptions = {}): Promise<string> {
  const { env = process.env, progress, signal } = options;
  const cache = cacheDir(env);
  const link = join(cache, packages.join('+').replaceAll('=', '-'));
  const bin = join(link, 'bin');
  if (existsSync(bin)) return bin;

  await mkdir(cache, { recursive: true });
  const installer = (await installerOnPath(env)) ?? (await fallbackInstaller(cache, options));
  progress?.(`Installing ${packages.join(', ')} from conda-forge into ${cache}`);
  const folder = await mkdtemp(join(cache, '.install-'));
  const downloads = join(folder, 'downloads');
  const args = ['create', '--yes', '--quiet', '--prefix', join(folder, 'env'), '--override-channels'];
  try {
    await promisify(execFile)(installer, [...args, '--channel', 'conda-forge', ...packages], {
      env: { ...env, CONDA_PKGS_DIRS: downloads, CONDA_REGISTER_ENVS: 'false', MAMBA_REGISTER_ENVS: 'false' },
      maxBuffer: Infinity,
      signal,
    });
    await rm(downloads, { recursive: true, force: true });
    await symlink(join(basename(folder), 'env'), link);
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    if (existsSync(bin)) return bin;
    signal?.throwIfAborted();
    const what = `${basename(installer)} could not install ${packages.join(', ')} from conda-forge`;
    throw new SandboxError(`${what}: ${complaint(error)}`, { cause: error });
  }
  return bin;
}

function complaint(error: unknown): string {
  const { stderr = '' } = error as { stderr?: string };
  return (stderr.trim() || errorText(error)).replace(/\s+/g, ' ').slice(-400);
}

async function installerOnPath(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  for (const path of INSTALLERS.flatMap((name) => folders.map((folder) => join(folder, name)))) {
    try {
      await access(path, constants.X_OK);
      return path;
    } catch {
      // Not in this folder.
    }
  }
  return undefined;
}

async function fallbackInstaller(cache: string, options: InstallOptions): Promise<string> {
  try {
    return await downloadMicromamba(options.micromamba ?? pinnedMicromamba(), cache, options);
  } catch (error) {
    options.signal?.throwIfAborted();
    const advice = 'Install micromamba, mamba or conda, and put it on PATH';
    throw new SandboxError(`${advice}: downloading micromamba failed (${errorText(error)}).`, { cause: error });
  }
}
