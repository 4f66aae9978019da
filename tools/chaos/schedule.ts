import { hash } from 'node:crypto';
import { COLLECTION } from '@amba/ports';
import { FAULT_NAMES, FAULTS, type FaultName } from './faults/index.ts';
import { OUTPUTS } from './settings.ts';
import { MOMENTS, type Aim, type Moment } from './traffic.ts';

const HOLD_MS = { least: 200, most: 2000 };
const LATEST_START_MS = 7000;
const ROUND_FAULTS = { least: 14, most: 22 };
/** Faults that need the same thing strike one after another, which makes their round long. */
const MOST_IN_TURN = 4;
/** Only a blameless fault that strikes alone can show that nobody is restarted for it. */
const CHANCE_TO_BE_ALONE = 0.2;
/** Tweets that are posted at once as a fault takes aim, so that it meets large batches too. */
const BURSTS = [0, 0, 40, 200];

/** One fault as scheduled. */
export interface Strike {
  name: FaultName;
  afterMs: number;
  holdMs: number;
  aim?: Aim & { burst: number };
  /** Picks its victim or its variety. */
  seed: number;
}

/** Faults that strike together. The collector gets to recover before the next round. */
export type Round = Strike[];

export class Dice {
  private draws = 0;

  constructor(private readonly seed: number) {}

  /** From 0 up to 1. */
  roll(): number {
    return parseInt(hash('sha256', `${this.seed} ${this.draws++}`).slice(0, 8), 16) / 2 ** 32;
  }

  between({ least, most }: { least: number; most: number }): number {
    return least + Math.floor(this.roll() * (most - least + 1));
  }

  readonly pick = <T>(choices: readonly T[]): T =>
    choices[Math.floor(this.roll() * choices.length)]!;
}

/** Endless rounds, dealt from shuffled decks so that every kind of fault comes as often as it should. */
export function* schedule(seed: number, kinds = FAULT_NAMES): Generator<Round> {
  const dice = new Dice(seed);
  let deck: Strike[] = [];
  for (;;) {
    const fresh = shuffledDeck(kinds, dice);
    const alone = fresh.filter(
      ({ name }) => FAULTS[name].blameless && dice.roll() < CHANCE_TO_BE_ALONE,
    );
    deck.push(...fresh.filter((strike) => !alone.includes(strike)));
    // The last few wait for the next deck, since a thin round takes as long as a full one.
    while (deck.length >= ROUND_FAULTS.least) {
      const round = deal(deck, dice.between(ROUND_FAULTS));
      deck = deck.filter((strike) => !round.includes(strike));
      yield round.sort((a, b) => a.afterMs - b.afterMs);
    }
    for (const strike of alone) yield [{ ...strike, afterMs: 0 }];
  }
}

function shuffledDeck(kinds: FaultName[], dice: Dice): Strike[] {
  return kinds
    .flatMap((name) => Array<FaultName>(FAULTS[name].times).fill(name))
    .map((name) => ({ strike: plan(name, dice), place: dice.roll() }))
    .sort((a, b) => a.place - b.place)
    .map(({ strike }) => strike);
}

export function mustTakeTurns(one: Strike, other: Strike): boolean {
  return FAULTS[one.name].needs.some((need) => FAULTS[other.name].needs.includes(need));
}

function deal(deck: Strike[], size: number): Round {
  const round: Round = [];
  for (const strike of deck) {
    const crowded = FAULTS[strike.name].needs.some(
      (need) =>
        round.filter(({ name }) => FAULTS[name].needs.includes(need)).length >= MOST_IN_TURN,
    );
    if (!crowded && round.length < size) round.push(strike);
  }
  return round;
}

function plan(name: FaultName, dice: Dice): Strike {
  const { aims } = FAULTS[name];
  return {
    name,
    afterMs: dice.between({ least: 0, most: LATEST_START_MS }),
    holdMs: dice.between(HOLD_MS),
    aim: aims && aimAt(dice.pick(aims), dice),
    seed: dice.roll(),
  };
}

function aimAt(moment: Moment, dice: Dice): Strike['aim'] {
  const atKafka = (MOMENTS.kafka as readonly Moment[]).includes(moment);
  // The collection needs no claim, since it finds its own repeats.
  const outputs = OUTPUTS.filter((name) => name !== COLLECTION || !moment.startsWith('claim'));
  return { moment, output: atKafka ? 'kafka' : dice.pick(outputs), burst: dice.pick(BURSTS) };
}
