import { LiveBlock } from '../terminal/live.ts';
import { isInteractive, print, screenWidth } from '../terminal/print.ts';
import { changesBetween } from './changes.ts';
import type { Summary } from './summary.ts';
import { statusView } from './view.ts';

/** Shows a rollout as it moves: redrawn in place on a terminal, and as a line for each change anywhere else. */
export class StatusDisplay {
  readonly #block = isInteractive() ? new LiveBlock() : undefined;
  readonly #all: boolean;
  #last: Summary | undefined;

  constructor(all = false) {
    this.#all = all;
  }

  show(summary: Summary, now: number): void {
    if (this.#block) {
      this.#block.draw(statusView(summary, { now, width: screenWidth(), all: this.#all }));
    } else {
      const time = new Date(now).toISOString().slice(11, 19);
      print(changesBetween(this.#last, summary, now).map((line) => `${time}  ${line}`));
    }
    this.#last = summary;
  }

  /** Leaves the last view on the screen in full, so that other output can follow it. */
  settle(): void {
    if (!this.#block || !this.#last) {
      print(['']);
      return;
    }
    this.#block.clear();
    print([...statusView(this.#last, { now: Date.now(), width: screenWidth(), all: this.#all }), '']);
  }
}
