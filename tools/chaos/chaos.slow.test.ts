import { MINUTE } from '@amba/common';
import { expect, it } from 'vitest';
import { buildMutant } from './mutant.ts';
import { aimed, playOneRound } from './round.fixture.ts';

it.runIf(process.platform === 'linux').for(['kafka', 'file'])(
  'turns red for a parser that repeats a batch to %s',
  { timeout: 5 * MINUTE },
  async (output, { signal }) => {
    const round = [aimed('kill parser', 0, output, 'acknowledging')];
    const { outputs, broken } = await playOneRound(round, signal, await buildMutant('repeats'));

    expect(broken.map(({ what }) => what).join()).toMatch(new RegExp(`${output}: \\d+ repeated`));
    for (const { lost } of outputs) expect(lost).toBe(0);
  },
);
