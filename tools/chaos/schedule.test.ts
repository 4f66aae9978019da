import { expect, it } from 'vitest';
import { FAULT_NAMES, FAULTS } from './faults/index.ts';
import { schedule } from './schedule.ts';

function firstRounds(seed, kinds = undefined) {
  const rounds = schedule(seed, kinds);
  return Array.from({ length: 100 }, () => rounds.next().value);
}

it('gives the same rounds for one seed, and others for another', () => {
  expect(firstRounds(1)).toEqual(firstRounds(1));
  expect(firstRounds(2)).not.toEqual(firstRounds(1));
});

it('deals every kind of fault as often as it should come', () => {
  const strikes = firstRounds(1).flat();
  const decks = FAULT_NAMES.map(
    (kind) => strikes.filter(({ name }) => name === kind).length / FAULTS[kind].times,
  );
  expect(Math.min(...decks)).toBeGreaterThan(5);
  expect(Math.max(...decks) - Math.min(...decks)).toBeLessThanOrEqual(2);
});

it('lets some blameless faults strike alone', () => {
  const alone = firstRounds(1).filter((round) => round.length === 1);
  expect(alone.length).toBeGreaterThan(5);
  for (const [{ name }] of alone) expect(FAULTS[name].blameless).toBe(true);
});

it('aims a fault only at the moments that it names', () => {
  for (const { name, aim } of firstRounds(1).flat()) {
    expect(FAULTS[name].aims ?? [undefined]).toContain(aim?.moment);
  }
});

it('can deal one kind only', () => {
  const names = firstRounds(1, ['power cut']).flatMap((round) => round.map(({ name }) => name));
  expect(new Set(names)).toEqual(new Set(['power cut']));
});
