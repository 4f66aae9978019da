import { MINUTE } from '@amba/common';
import { expect, it } from 'vitest';
import { buildMutant } from './mutant.ts';
import { runChaos } from './run.ts';
import { schedule, type Round } from './schedule.ts';

const options = { timeout: 4 * MINUTE };

it('keeps every guarantee through a short seeded run', options, async ({ signal }) => {
  // This seed packs the most into three rounds, and leaves out Kafka's slow restart.
  const seed = 1866;
  const load = { faults: 6, tweets: 2000, tweetsPerSecond: 200 };
  const result = await runChaos({ seed, rounds: schedule(seed), ...load, signal });

  expect(result.broken, result.log).toEqual([]);
  expect(result.played.map(({ struck }) => struck)).toEqual([
    ['kill fetcher', 'restart Redis', 'kill parser'],
    ['lose Kafka replies', 'freeze parser'],
    ['fill Redis'],
  ]);
  expect(result.gaps).toBeGreaterThan(0);
  for (const { delivered } of result.outputs) expect(delivered).toBeGreaterThan(1000);
});

it('turns red for a parser that acknowledges before it delivers', options, async ({ signal }) => {
  // The parser dies with a batch in hand, unless it finds Kafka gone just before it takes one.
  const round: Round = [
    { name: 'cut Kafka', afterMs: 0, holdMs: 1000, choice: 0 },
    { name: 'kill parser', afterMs: 900, holdMs: 0, choice: 0 },
  ];
  const rounds = [round, round, round, round];
  const load = { faults: 8, tweets: 0, tweetsPerSecond: 200 };
  const result = await runChaos({ seed: 1, rounds, ...load, program: await buildMutant(), signal });

  expect(result.broken).toContainEqual(expect.stringMatching(/^Kafka: \d+ missing that reached/));
});
