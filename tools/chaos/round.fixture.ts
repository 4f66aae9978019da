import { runChaos } from './run.ts';

export const plain = (name, afterMs) => ({ name, afterMs, holdMs: 300, seed: 1 });

export const aimed = (name, afterMs, output, moment) => ({
  ...plain(name, afterMs),
  aim: { output, moment, burst: 100 },
});

export function playOneRound(round, signal, program = undefined) {
  const load = { faults: round.length, tweetsPerSecond: 30 };
  return runChaos({ seed: 1, rounds: [round], ...load, program, signal });
}
