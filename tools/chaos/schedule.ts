import { hash } from 'node:crypto';
import { FAULTS, type Fault, type FaultName } from './faults.ts';

const HOLD_MS = { least: 300, most: 4000 };
const LATEST_START_MS = 1500;
const MOST_AT_ONCE = 3;
const CHANCE_TO_OVERLAP = 0.3;

/** One fault as scheduled. `choice`, from 0 to 1, picks its victim or its variety. */
export interface Strike {
  name: FaultName;
  afterMs: number;
  holdMs: number;
  choice: number;
}

/** Faults that strike together. The collector gets to recover before the next round. */
export type Round = Strike[];

/** Endless rounds, dealt from shuffled decks so that every kind of fault comes equally often. */
export function* schedule(seed: number): Generator<Round> {
  let draws = 0;
  const random = (): number =>
    parseInt(hash('sha256', `${seed} ${draws++}`).slice(0, 8), 16) / 2 ** 32;
  const between = (least: number, most: number): number =>
    Math.round(least + random() * (most - least));

  let round: Round = [];
  for (;;) {
    // Two faults take a parser away, so two must bring one.
    const deck = [...Object.keys(FAULTS), 'add parser'] as FaultName[];
    while (deck.length > 0) {
      const name = deck.splice(Math.floor(random() * deck.length), 1)[0]!;
      if (round.length > 0 && !(mayJoin(round, name) && random() < CHANCE_TO_OVERLAP)) {
        yield round;
        round = [];
      }
      const afterMs = between(0, round.length === 0 ? HOLD_MS.least : LATEST_START_MS);
      round.push({ name, afterMs, holdMs: between(HOLD_MS.least, HOLD_MS.most), choice: random() });
    }
  }
}

function mayJoin(round: Round, name: FaultName): boolean {
  const needsOf = (fault: FaultName): Fault['needs'] => FAULTS[fault].needs;
  const taken = round.flatMap((strike) => needsOf(strike.name));
  return round.length < MOST_AT_ONCE && !needsOf(name).some((need) => taken.includes(need));
}
