import { MINUTE } from '@amba/common';
import { describe, expect, it } from 'vitest';
import { buildMutant } from './mutant.ts';
import { report } from './report.ts';
import { aimed, playOneRound, plain } from './round.fixture.ts';

describe
  .runIf(process.platform === 'linux')
  .concurrent('a short run', { timeout: 5 * MINUTE }, () => {
    it('keeps every guarantee', async ({ signal }) => {
      const round = [
        aimed('kill parser', 0, 'file', 'acknowledging'),
        aimed('lose Kafka replies', 0, 'kafka', 'stored'),
        aimed('suspend parser', 1500, 'kafka', 'claimed'),
        plain('kill fetcher', 2000),
        aimed('kill Redis', 2000, 'file', 'acknowledged'),
        plain('fill Redis', 2000),
      ];
      const result = await playOneRound(round, signal);

      expect(result.broken, report(result) + result.log).toEqual([]);
      const [{ struck }] = result.played;
      expect(struck).toHaveLength(round.length);
      expect(struck.filter(({ caught }) => caught).length).toBeGreaterThanOrEqual(2);
      expect(result.resent).toBeGreaterThan(0);
      expect(result.gaps).toBeGreaterThan(0);
      for (const { delivered } of result.outputs) expect(delivered).toBeGreaterThan(200);
    });

    it('turns red for a parser that acknowledges before it delivers', async ({ signal }) => {
      const round = [aimed('kill parser', 0, 'kafka', 'acknowledged')];
      const { broken } = await playOneRound(round, signal, await buildMutant('loses'));

      expect(broken[0]?.what).toMatch(/^kafka: \d+ lost that reached Redis/);
    });
  });
