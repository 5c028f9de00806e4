import type { Change } from './cluster.ts';
import { answerAdvice, leftOver, mend } from './ending.ts';
import { STRIKES } from './events.ts';
import { CHECK_INTERVAL_MS } from './machine.ts';
import { insist } from './referee.ts';
import { type EventPlan, MINUTE, type Scenario } from './scenario.ts';
import { Stage } from './stage.ts';
import { describeChange } from './story.ts';
import { EPOCH } from './timeline.ts';
import { World } from './world.ts';

/** An event that is waiting for writes strikes anyway after this long. */
const EVENT_PATIENCE_MS = 12 * MINUTE;
const ROUND_MS = 10 * MINUTE;
const MAX_ROUNDS = 72;
const MAX_WRITES = 10_000;

export interface Tally {
  events: number;
  writes: number;
  reboots: number;
  halts: number;
}

/** One scenario from the release to the end. It throws at the first broken promise. */
class History {
  readonly #world: World;
  #writes = 0;
  #lastWritten: string | undefined;
  #calmAt = 0;

  constructor(world: World) {
    this.#world = world;
    world.stage.cluster.watchers.add((change) => this.#count(change));
  }

  play(): Tally {
    const { stage, scenario, referee } = this.#world;
    const { timeline, cluster } = stage;
    // The first writes only create and fill the shadows.
    this.#awaitWrites(3 * scenario.nodes.length);
    for (const event of scenario.events) {
      this.#awaitWrites(event.afterWrites);
      this.#strike(event);
    }
    timeline.run(Math.max(ROUND_MS, this.#calmAt - timeline.now()));
    // Long enough for a bad release to show whether it spreads.
    if (scenario.releaseFault) timeline.run(4 * ROUND_MS);
    const halts = Object.keys(cluster.ledger.data.halts).length;

    this.#converge();
    const reboots = [...referee.reached.values()].reduce((sum, nodes) => sum + nodes.size, 0);
    return { events: scenario.events.length, writes: this.#writes, reboots, halts };
  }

  #count({ kind, key, by }: Change): void {
    if (by !== 'controller' && by !== 'agent') return;
    insist(++this.#writes < MAX_WRITES, () => 'the operator writes without end');
    if (kind === 'shadow' || kind === 'node') this.#lastWritten = key;
  }

  #awaitWrites(count: number): void {
    const goal = this.#writes + count;
    this.#world.stage.timeline.run(EVENT_PATIENCE_MS, () => this.#writes >= goal);
  }

  #strike(event: EventPlan): void {
    const { living, stage } = this.#world;
    const { timeline, cluster } = stage;
    const holders = living.filter(({ uid }) => uid in cluster.ledger.data.slots);
    const active = (holders.length > 0 ? holders : living).find(({ name }) => name === this.#lastWritten) ?? holders[0];
    const machine = (event.node === undefined ? active : undefined) ?? living[(event.node ?? 0) % living.length];
    if (!machine) return;
    stage.tell?.(`EVENT ${event.kind} on ${machine.name}, ${event.ms} ms, variant ${event.variant}`);
    const undo = STRIKES[event.kind](this.#world, machine, event);
    if (undo) timeline.after(event.ms, undo);
    this.#calmAt = Math.max(this.#calmAt, timeline.now() + event.ms);
  }

  #converge(): void {
    const world = this.#world;
    const { stage } = world;
    const version = mend(world);
    stage.tell?.(`MENDED: every node should reach ${version}`);
    world.controller.mishap = undefined;
    for (const machine of world.living) machine.mishap = undefined;

    let complaint = leftOver(world, version);
    for (let round = 0; complaint && round < MAX_ROUNDS; round++) {
      answerAdvice(world);
      // Uneven, so that a node that retries for ever is not always caught in the act.
      stage.timeline.run(ROUND_MS * (0.5 + stage.random()));
      complaint = leftOver(world, version);
    }
    insist(!complaint, () => complaint!);
    if (world.living.every(({ host }) => host.version === version)) this.#insistSilent();
  }

  #insistSilent(): void {
    const { stage } = this.#world;
    const activity = () => this.#writes + stage.logLines;
    const longestInterval = 1.2 * CHECK_INTERVAL_MS;
    // Each agent may still have one check to make before it has heard of the last change.
    for (let tries = 0; tries < 3; tries++) {
      const before = activity();
      stage.timeline.run(longestInterval);
      if (activity() === before) return;
    }
    insist(false, () => 'promise 9: the idle fleet goes on writing or logging');
  }
}

export function play(scenario: Scenario): Tally {
  return new History(new World(scenario)).play();
}

/** Plays the scenario again, and returns all that happened in it. */
export function narrate(scenario: Scenario): string[] {
  const lines: string[] = [];
  const tell = (line: string) =>
    void lines.push(`${((stage.timeline.now() - EPOCH) / 1000).toFixed(3).padStart(10)} ${line}`);
  const stage: Stage = new Stage(scenario, tell);
  stage.cluster.watchers.add((change) => {
    const line = describeChange(change);
    if (line) tell(line);
  });
  try {
    new History(new World(scenario, stage)).play();
  } catch (error) {
    tell(String(error));
  }
  return lines;
}
