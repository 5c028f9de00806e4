import { readFile } from 'node:fs/promises';
import type { Row } from './report.ts';

// Draws the six-node rollout from the file that `npm run bench -- --json FILE` wrote: tsx bench/chart.ts FILE

const [WIDTH, LABELS, BAR, PITCH, TOP] = [640, 90, 22, 32, 44];
const COLOURS: Record<string, string> = { 'the floor': '#8c959f', 'brupop-ts': '#1a7f37' };

const [, , file] = process.argv;
if (!file) throw new Error('Name the JSON file of a benchmark run.');
const rows = JSON.parse(await readFile(file, 'utf8')) as Row[];
const bars = rows
  .filter(({ measure, unit }) => measure.startsWith('Rollout of') && unit === 's')
  .sort((a, b) => a.value - b.value);
const scale = (WIDTH - LABELS - 70) / Math.max(...bars.map(({ value }) => value));
const height = TOP + bars.length * PITCH + 4;

const drawn = bars.map(({ subject, value }, index) => {
  const [y, width] = [TOP + index * PITCH, Math.round(value * scale)];
  return `<text x="${LABELS - 10}" y="${y + 16}" text-anchor="end">${subject}</text>
<rect x="${LABELS}" y="${y}" width="${width}" height="${BAR}" fill="${COLOURS[subject] ?? '#0969da'}"/>
<text x="${LABELS + width + 8}" y="${y + 16}">${Math.round(value)} s</text>`;
});
console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="14">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="26" font-weight="bold">${bars[0]?.measure ?? ''}, one at a time (shorter is better)</text>
${drawn.join('\n')}
</svg>`);
