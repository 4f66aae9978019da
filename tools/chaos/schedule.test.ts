import { expect, it } from 'vitest';
import { FAULTS } from './faults.ts';
import { schedule } from './schedule.ts';

function firstRounds(seed) {
  const rounds = schedule(seed);
  return Array.from({ length: 100 }, () => rounds.next().value);
}

it('gives the same rounds for one seed, and others for another', () => {
  expect(firstRounds(1)).toEqual(firstRounds(1));
  expect(firstRounds(2)).not.toEqual(firstRounds(1));
});

it('deals every kind of fault before it starts over', () => {
  const names = Object.keys(FAULTS);
  const deck = firstRounds(1)
    .flat()
    .slice(0, names.length + 1);
  expect(new Set(deck.map(({ name }) => name))).toEqual(new Set(names));
});

it('overlaps some faults, but never two that need the same thing', () => {
  const overlapping = firstRounds(1).filter((round) => round.length > 1);
  expect(overlapping.length).toBeGreaterThan(10);
  for (const round of overlapping) {
    const needs = round.flatMap(({ name }) => FAULTS[name].needs);
    expect(new Set(needs).size).toBe(needs.length);
  }
});
