import { count, durationMs, section } from '@amba/units';
import * as z from 'zod';

/** The monitor's thresholds, which docs/configuration.md explains. Times become milliseconds. */
export const policySchema = section({
  checkEvery: durationMs.prefault('2s'),
  stallAfter: durationMs.prefault('15s'),
  killAfter: durationMs.prefault('5s'),
  noProgressAfter: durationMs.prefault('20s'),
  quietAfter: durationMs.prefault('10m'),
  maxRestarts: count(1).default(5),
  restartWindow: durationMs.prefault('10m'),
  slowRestartEvery: durationMs.prefault('1m'),
  forgetAfter: durationMs.prefault('1h'),
  outageAfter: durationMs.prefault('30s'),
  disconnectedAfter: durationMs.prefault('5m'),
  backlogAfter: durationMs.prefault('10m'),
  memoryPercent: z.number().min(1).max(100).default(60),
  usagePercents: z.array(z.number().min(1).max(100)).default([80, 95]),
  recoveredAfter: durationMs.prefault('1m'),
  remindAfter: z.array(durationMs).prefault(['1h', '3h', '20h', '3d']),
});

export type Policy = z.output<typeof policySchema>;
