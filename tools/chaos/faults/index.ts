import type { Fault } from './fault.ts';
import { KAFKA_FAULTS } from './kafka.ts';
import { MACHINE_FAULTS } from './machine.ts';
import { MISTAKES } from './mistakes.ts';
import { REDIS_FAULTS } from './redis.ts';
import { WORKER_FAULTS } from './workers.ts';
import { X_FAULTS } from './x.ts';

const ALL = {
  ...WORKER_FAULTS,
  ...REDIS_FAULTS,
  ...KAFKA_FAULTS,
  ...X_FAULTS,
  ...MACHINE_FAULTS,
  ...MISTAKES,
};

export type FaultName = keyof typeof ALL;
export const FAULTS: Record<FaultName, Fault> = ALL;
export const FAULT_NAMES = Object.keys(ALL) as FaultName[];
