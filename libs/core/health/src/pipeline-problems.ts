import { DAY, duration, HOUR, isoDate, isoSeconds, megabytes, tweets } from '@amba/common';
import { viewGap } from '@amba/gaps';
import type { Heartbeat } from './heartbeat.ts';
import type { Policy } from './policy.ts';
import { when, type Problem } from './problem.ts';
import type { OutputState, ServerInfo, Snapshot } from './snapshot.ts';

export function redisDown(reason: string, policy: Policy): Problem {
  return {
    key: 'redis:down',
    level: 'alarm',
    title: 'Redis is not answering',
    detail: reason.replace(/\.?$/, '.'),
    remedy:
      'Bring Redis back; restarting workers would not help. The fetcher holds tweets in memory ' +
      'until its queue is full, and then records a gap.',
    graceMs: policy.outageAfter,
  };
}

export function outputProblems(
  { name, backlog, waitingSince, counts }: OutputState,
  heartbeats: Heartbeat[],
  policy: Policy,
  now: number,
): Problem[] {
  const serving = heartbeats.filter((heartbeat) => heartbeat.outputs?.[name]);
  const failing = serving.find((heartbeat) => heartbeat.outputs?.[name]?.failure);
  const waitedMs = now - (waitingSince ?? now);
  const atLeastOnce = serving.map(({ outputs }) => outputs?.[name]?.atLeastOnce).find(Boolean);
  return [
    ...when(failing, () => ({
      key: `output:${name}`,
      output: name,
      level: 'alarm',
      title: `The output ${name} cannot deliver`,
      detail: `${failing?.id} says: ${failing?.outputs?.[name]?.failure?.message}`,
      remedy:
        `Mend the output; restarting workers would not help. Redis holds ${tweets(backlog)} ` +
        'for it, and delivery resumes by itself.',
      graceMs: policy.outageAfter,
    })),
    ...when(!failing && serving.length > 0 && waitedMs > policy.backlogAfter, () => ({
      key: `backlog:${name}`,
      level: 'alarm',
      title: `The output ${name} is falling behind`,
      detail: `Redis holds ${tweets(backlog)} for it, the oldest for ${duration(waitedMs)}.`,
      remedy: 'Add parsers, or find what slows the output.',
      // Gives a backlog time to drain after an outage.
      graceMs: policy.backlogAfter,
    })),
    ...when(atLeastOnce, () => ({
      key: `at-least-once:${name}`,
      level: 'warning',
      title: `The output ${name} delivers at least once, not exactly once`,
      detail: `${atLeastOnce}`,
      remedy: 'Nothing is lost, but a fault can repeat a batch. Have consumers drop repeated ids.',
    })),
    ...when(now - (counts.lostAt ?? 0) < DAY, () => ({
      key: `deleted:${name}`,
      level: 'warning',
      title: `Tweets were deleted from Redis before ${name} had them`,
      detail: `Something else has trimmed the stream, and took ${tweets(counts.lost ?? 0)} so far.`,
      remedy: 'Stop whatever runs XTRIM or XDEL on the stream. The parsers free it themselves.',
    })),
  ];
}

export function redisProblems(
  server: ServerInfo,
  heartbeats: Heartbeat[],
  policy: Policy,
): Problem[] {
  const { usedBytes = 0, limitBytes, evictionPolicy, appendOnly } = server;
  const holding = heartbeats.find((heartbeat) => heartbeat.holding)?.holding;
  const percent = limitBytes > 0 ? (100 * usedBytes) / limitBytes : 0;
  const full = holding?.full || percent >= 100;
  const memory =
    limitBytes > 0 ? `It uses ${megabytes(usedBytes)} of ${megabytes(limitBytes)}. ` : '';
  const advice = {
    level: 'alarm' as const,
    detail: `${memory}When it is full, the fetcher holds what it can and then records a gap.`,
    remedy: 'Mend any failing output, clear the dead letters, or raise maxmemory.',
  };
  const filling = full || percent >= policy.memoryPercent;
  return [
    ...when(full, () => ({ key: 'redis:full', title: 'Redis is full', ...advice })),
    // Also while it is full, or this alarm would seem to have recovered.
    ...when(filling, () => ({ key: 'redis:memory', title: 'Redis is filling up', ...advice })),
    ...when(holding && !full, () => ({
      key: 'redis:refusing',
      level: 'alarm',
      title: "Redis does not take the fetcher's tweets",
      detail: `${holding?.reason}. The fetcher holds ${megabytes(holding?.bytes ?? 0)} in memory.`,
      remedy:
        "Read Redis's log. Restarting the fetcher would not help, and kill -9 would drop what it holds.",
      graceMs: policy.outageAfter,
    })),
    ...when(evictionPolicy?.startsWith('allkeys'), () => ({
      key: 'redis:eviction',
      level: 'warning',
      title: 'Redis may delete waiting tweets',
      detail: `With maxmemory-policy ${evictionPolicy}, a full Redis deletes the whole stream.`,
      remedy: 'Set "maxmemory-policy noeviction".',
    })),
    ...when(appendOnly === false, () => ({
      key: 'redis:persistence',
      level: 'warning',
      title: 'Redis keeps no append-only file',
      detail: 'A restart of Redis would lose the tweets that wait in it.',
      remedy: 'Set "appendonly yes".',
    })),
  ];
}

export function dataProblems({ at, deadLetters, recentGaps, retired }: Snapshot): Problem[] {
  // A pause for the budget has had its own alarm.
  const unfilled = recentGaps
    .filter(({ forBudget, endAt }) => !forBudget && at - endAt < DAY)
    .findLast((gap) => gap.left ?? (at - gap.endAt > HOUR && viewGap(gap, at).fillable));
  const gap = unfilled && viewGap(unfilled, at);
  return [
    ...when(deadLetters > 0, () => ({
      // A new alert at each tenfold rise, or many new dead letters would go unnoticed.
      key: `dead-letters:${String(deadLetters).length}`,
      family: 'dead-letters',
      step: String(deadLetters).length,
      level: 'warning',
      title: 'There are dead letters',
      detail: `Lines that could not be delivered are kept: ${deadLetters} so far.`,
      remedy: 'See "amba-twitter dead-letters list", then replay or purge them.',
    })),
    ...when(gap, () => ({
      // Once a day at most, since a connection that flaps makes hundreds.
      key: `gaps:${isoDate(unfilled?.endAt ?? 0)}`,
      level: 'warning',
      title: 'A gap in the collection is not filled',
      detail: `Gap ${gap?.id} began at ${isoSeconds(gap?.startAt ?? 0)}: ${gap?.why}.`,
      remedy: 'See "amba-twitter gaps list".',
    })),
    ...when(retired && retired.undelivered > 0 && at - retired.at < DAY, () => ({
      key: `retired:${retired?.name}`,
      level: 'warning',
      title: `The output ${retired?.name} was removed with tweets still waiting`,
      detail: `No parser has it any more. It never got ${tweets(retired?.undelivered ?? 0)}.`,
      remedy: 'They went to the remaining outputs. Give every parser the same configuration.',
    })),
  ];
}
