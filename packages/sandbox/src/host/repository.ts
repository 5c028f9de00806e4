import semver from 'semver';
import type { ReleaseFault } from './faults.ts';

/** A host's seed is below this. */
export const SEEDS = 2048;

export interface Image {
  version: string;
  fault?: ReleaseFault | undefined;
}

export interface Release extends Image {
  /** The release has reached the hosts whose seed is below this. All of them by default. */
  wave?: number | undefined;
  /** All by default. */
  variants?: readonly string[] | undefined;
  /** All by default. */
  arches?: readonly string[] | undefined;
}

export interface Audience {
  variant: string;
  arch: string;
  seed: number;
  ignoreWaves: boolean;
}

/** The update repository that all hosts of a sandbox share. */
export class Repository {
  /** Newest first. */
  #releases: Release[] = [];
  #maxVersion: string | undefined;

  constructor(...versions: string[]) {
    for (const version of versions) this.publish(version);
  }

  /** Publishing a version again replaces it, which is how its wave moves on. */
  publish(version: string, options: Omit<Release, 'version'> = {}): void {
    if (semver.valid(version) !== version) throw new Error(`"${version}" is not a version such as 1.21.0.`);
    this.withdraw(version);
    this.#releases.push({ ...options, version });
    this.#releases.sort((a, b) => semver.rcompare(a.version, b.version));
  }

  /** Hosts that have already written the image keep it. */
  withdraw(version: string): void {
    this.#releases = this.#releases.filter((release) => release.version !== version);
  }

  /** Recalls every release above `version`, so that hosts on one choose to go back. `undefined` ends the recall. */
  setMaxVersion(version: string | undefined): void {
    this.#maxVersion = version;
  }

  /** Newest first, the running and older versions included. */
  offeredTo(host: Audience): Release[] {
    return this.#releases.filter(
      (release) =>
        !this.#isRecalled(release.version) &&
        (release.variants?.includes(host.variant) ?? true) &&
        (release.arches?.includes(host.arch) ?? true) &&
        (host.ignoreWaves || host.seed < (release.wave ?? SEEDS)),
    );
  }

  /** What a host that runs `running` would install out of `offered`. */
  choose(offered: readonly Release[], running: string, versionLock: string): Release | undefined {
    if (versionLock !== 'latest') {
      const pinned = versionLock.replace(/^v/, '');
      return offered.find(({ version }) => version === pinned && version !== running);
    }
    const newest = offered[0];
    return newest && (this.#isRecalled(running) || semver.gt(newest.version, running)) ? newest : undefined;
  }

  #isRecalled(version: string): boolean {
    return this.#maxVersion !== undefined && semver.gt(version, this.#maxVersion);
  }
}
