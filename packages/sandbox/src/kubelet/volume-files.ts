import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

export type Files = Map<string, string | Buffer>;

const CURRENT = '..data';

/** Swaps all of a volume's files at once behind a `..data` link, as a kubelet does, so that reloading is put to the test. */
export function writeVolume(dir: string, files: Files): void {
  mkdirSync(dir, { recursive: true });
  const before = readdirSync(dir);
  const version = mkdtempSync(join(dir, '..version_'));
  for (const [path, content] of files) {
    mkdirSync(dirname(join(version, path)), { recursive: true });
    writeFileSync(join(version, path), content);
  }
  symlinkSync(basename(version), join(dir, `${CURRENT}_tmp`));
  renameSync(join(dir, `${CURRENT}_tmp`), join(dir, CURRENT));

  const names = readdirSync(version);
  for (const name of names.filter((each) => !before.includes(each))) symlinkSync(join(CURRENT, name), join(dir, name));
  for (const name of before.filter((each) => each !== CURRENT && !names.includes(each))) {
    rmSync(join(dir, name), { recursive: true, force: true });
  }
}
