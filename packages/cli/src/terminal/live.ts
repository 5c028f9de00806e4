import { type Line, render, toned } from './line.ts';
import { counted } from './phrases.ts';
import { usesColor } from './print.ts';

const CLEAR_LINE_END = '\x1b[K';
const CLEAR_BELOW = '\x1b[J';
// With wrapping off, a line takes one row however wide its characters are, so we know how far to go back up.
const WRAP_OFF = '\x1b[?7l';
const WRAP_ON = '\x1b[?7h';

/** A block at the foot of the terminal that is redrawn in place. It leaves no mode set between frames. */
export class LiveBlock {
  #rows = 0;

  draw(lines: readonly Line[]): void {
    const room = process.stdout.rows > 2 ? process.stdout.rows - 1 : lines.length;
    const hidden = lines.length - room + 1;
    const shown =
      lines.length > room ? [...lines.slice(0, room - 1), [toned('dim', `… ${counted(hidden, 'more line')}`)]] : lines;
    const color = usesColor();
    const up = this.#rows > 0 ? `\x1b[${this.#rows}A` : '';
    const frame = shown.map((line) => `${CLEAR_LINE_END}${render(line, color)}\n`).join('');
    process.stdout.write(`\r${up}${WRAP_OFF}${frame}${CLEAR_BELOW}${WRAP_ON}`);
    this.#rows = shown.length;
  }

  clear(): void {
    this.draw([]);
  }
}
