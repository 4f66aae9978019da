import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { duration } from '@amba/common';
import { Lab } from './lab.ts';
import { markdown, summary, type Findings, type Target } from './report.ts';
import { convert } from './sections/convert.ts';
import { drain } from './sections/drain.ts';
import { idle } from './sections/idle.ts';
import { latency } from './sections/latency.ts';
import { memory } from './sections/memory.ts';
import { redis } from './sections/redis.ts';
import { start } from './sections/start.ts';
import { stream } from './sections/stream.ts';

type Section = (lab: Lab) => Promise<Findings>;

const SECTIONS = new Map<string, Section>(
  Object.entries({ start, idle, latency, convert, stream, drain, memory, redis }),
);

/** Prints the findings of these sections, or of all, and gives the exit code. */
export async function runSections(chosen: string[]): Promise<number> {
  const all = [...SECTIONS.keys()];
  if (!chosen.every((name) => SECTIONS.has(name))) {
    console.error(`Usage: npm run bench -- [SECTION...]\nSections: ${all.join(', ')}`);
    return 2;
  }
  if (process.platform !== 'linux') {
    console.error('The benchmark reads processor time and memory from /proc, so it needs Linux.');
    return 2;
  }
  console.log(`${machine()}\n`);
  const lab = new Lab();
  const targets: Target[] = [];
  try {
    for (const name of chosen.length > 0 ? chosen : all) {
      console.error(`Measuring "${name}", ${duration(performance.now())} in.`);
      const findings = await SECTIONS.get(name)!(lab);
      console.log(markdown(findings));
      targets.push(...(findings.targets ?? []));
    }
  } finally {
    await lab.close();
  }
  if (targets.length > 0) console.log(markdown(summary(targets)));
  console.error(`Finished in ${duration(performance.now())}.`);
  return 0;
}

function machine(): string {
  const redisVersion = /v=(\S+)/.exec(String(execFileSync('redis-server', ['--version'])))?.[1];
  return [
    `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}`,
    `${Math.round(totalmem() / 1e9)} GB`,
    `Node ${process.version}`,
    `Redis ${redisVersion}`,
    `load average ${loadavg()[0]!.toFixed(1)} at the start.`,
  ].join(', ');
}
