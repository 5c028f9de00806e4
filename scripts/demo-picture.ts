// Runs the demo in tmux, and draws the screen in the middle of the rollout as docs/demo.svg.

import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const COLUMNS = 80;
const CELL = { width: 9, height: 20 };
const MARGIN = 20;
const MOMENT = /about .* left.*2 of 5 nodes.*Draining/s;

const INK = '#e6edf3';
/** By SGR code. */
const COLORS: Record<number, string> = { 31: '#ff7b72', 32: '#3fb950', 33: '#d29922', 36: '#39c5cf', 39: INK };
/** Fonts leave gaps between these, so they are drawn as rectangles of this opacity. */
const SHADES: Record<string, number> = { '█': 1, '▓': 0.75, '▒': 0.5, '░': 0.2 };

interface Pen {
  color: string;
  weight: 'normal' | 'bold' | 'dim';
}

function tmux(...args: string[]): string {
  return execFileSync('tmux', ['-u', '-L', `brupop-picture-${process.pid}`, '-f', '/dev/null', ...args], {
    encoding: 'utf8',
  });
}

async function captureDemo(): Promise<string> {
  tmux('new-session', '-d', '-x', String(COLUMNS), '-y', '40', 'exec env -u NO_COLOR node dist/brupop.js demo');
  // Once the demo has ended, so has tmux, and this throws.
  for (;;) {
    await sleep(100);
    const screen = tmux('capture-pane', '-e', '-p');
    if (!MOMENT.test(screen)) continue;
    tmux('send-keys', 'C-c');
    return screen.trimEnd();
  }
}

function changePen(pen: Pen, code: number): Pen {
  if (code === 0) return { color: INK, weight: 'normal' };
  return {
    color: COLORS[code] ?? pen.color,
    weight: code === 1 ? 'bold' : code === 2 ? 'dim' : code === 22 ? 'normal' : pen.weight,
  };
}

function draw(word: string, column: number, row: number, { color, weight }: Pen): string {
  const [x, y, width] = [MARGIN + column * CELL.width, MARGIN + row * CELL.height, word.length * CELL.width];
  const shade = SHADES[word.charAt(0)];
  if (shade)
    return `<rect x="${x}" y="${y + 3}" width="${width}" height="${CELL.height - 4}" fill="${color}" opacity="${shade}"/>`;
  const style = { normal: '', bold: ' font-weight="bold"', dim: ' opacity="0.6"' }[weight];
  const text = word.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return `<text x="${x}" y="${y + 15}" textLength="${width}" fill="${color}"${style}>${text}</text>`;
}

function svgOf(screen: string): string {
  const lines = screen.split('\n');
  const shapes: string[] = [];
  let pen = changePen({ color: INK, weight: 'normal' }, 0);
  for (const [row, line] of lines.entries()) {
    let column = 0;
    for (const [token, codes] of line.matchAll(
      /\p{Cc}\[([\d;]*)m|([█▓▒░])\2*| +|[^\p{Cc} █▓▒░]+(?: [^\p{Cc} █▓▒░]+)*/gu,
    )) {
      if (codes !== undefined) {
        pen = codes.split(';').map(Number).reduce(changePen, pen);
        continue;
      }
      if (token.trim()) shapes.push(draw(token, column, row, pen));
      column += token.length;
    }
  }
  const [width, height] = [2 * MARGIN + COLUMNS * CELL.width, 2 * MARGIN + lines.length * CELL.height];
  const font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15"';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ${font}>`,
    '<title>brupop demo, in the middle of updating five nodes</title>',
    `<rect width="${width}" height="${height}" rx="8" fill="#0d1117"/>`,
    ...shapes,
    '</svg>\n',
  ].join('\n');
}

writeFileSync('docs/demo.svg', svgOf(`$ brupop demo\n${await captureDemo()}`));
