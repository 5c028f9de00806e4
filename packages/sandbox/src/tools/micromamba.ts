import { createHash, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

export interface MicromambaRelease {
  url: string;
  sha256: string;
}

const RELEASE = 'https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0';

/** Each is the sum of `bin/micromamba` in conda-forge's package, which is the file that the release page republishes. */
const BUILDS: Record<string, MicromambaRelease> = {
  'linux-x64': {
    url: `${RELEASE}/micromamba-linux-64`,
    sha256: '366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3',
  },
  'linux-arm64': {
    url: `${RELEASE}/micromamba-linux-aarch64`,
    sha256: '9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7',
  },
};

const DOWNLOAD_TIMEOUT_MS = 300_000;

export function pinnedMicromamba(): MicromambaRelease {
  const platform = `${process.platform}-${process.arch}`;
  const release = BUILDS[platform];
  if (release === undefined) throw new Error(`no build is pinned for ${platform}`);
  return release;
}

/** Returns the program's path. Nothing is written before the checksum has matched. */
export async function downloadMicromamba(
  { url, sha256 }: MicromambaRelease,
  cache: string,
  { progress, signal }: { progress?: (message: string) => void; signal?: AbortSignal },
): Promise<string> {
  const path = join(cache, `micromamba-${sha256.slice(0, 12)}`, 'micromamba');
  if (existsSync(path)) return path;

  progress?.(`Downloading ${url}`);
  const deadline = AbortSignal.timeout(DOWNLOAD_TIMEOUT_MS);
  const response = await fetch(url, { signal: signal ? AbortSignal.any([signal, deadline]) : deadline });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const program = Buffer.from(await response.arrayBuffer());
  const actual = createHash('sha256').update(program).digest('hex');
  if (actual !== sha256) throw new Error(`${url} has the SHA-256 checksum ${actual}, not ${sha256}`);

  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, program, { mode: 0o755 });
  await rename(draft, path);
  return path;
}
