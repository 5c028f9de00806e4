import type { Image } from './repository.ts';

interface PartitionSet {
  image: Image | undefined;
  priority: number;
  hasTry: boolean;
}

const INVALID: PartitionSet = { image: undefined, priority: 0, hasTry: false };

/** The two partition sets, and the boot loader's choice between them. */
export class Disk {
  #active: PartitionSet & { image: Image };
  #inactive = INVALID;

  constructor(image: Image) {
    this.#active = { image, priority: 2, hasTry: false };
  }

  get running(): Image {
    return this.#active.image;
  }

  /** What is really on the other set, whatever the update status says. */
  get other(): Image | undefined {
    return this.#inactive.image;
  }

  /** Any reboot would try the other set. */
  get armed(): boolean {
    return this.#inactive.hasTry && this.#inactive.priority > this.#active.priority;
  }

  invalidateOther(): void {
    this.#inactive = INVALID;
  }

  write(image: Image): void {
    this.#inactive = { image, priority: 0, hasTry: true };
  }

  /** False if no freshly written image is there. */
  activate(): boolean {
    if (!this.#inactive.hasTry) return false;
    this.#inactive = { ...this.#inactive, priority: 2 };
    this.#active.priority = 1;
    return true;
  }

  deactivate(): void {
    this.#inactive = { ...this.#inactive, priority: 0 };
    this.#active.priority = 2;
  }

  /** An armed image gets one try. Returns it if it failed, and the old set runs again. */
  boot(starts: (image: Image) => boolean): Image | undefined {
    const { image } = this.#inactive;
    if (!this.armed || !image) return undefined;
    const tried = { ...this.#inactive, image, hasTry: false };
    if (!starts(image)) {
      this.#inactive = tried;
      return image;
    }
    this.#inactive = this.#active;
    this.#active = tried;
    return undefined;
  }
}
