import { isoSeconds, UserError } from '@amba/common';
import type { DeadLetter } from '@amba/ports';
import {
  listDeadLetters,
  purgeDeadLetters,
  readDeadLetters,
  readSnapshot,
  replayDeadLetters,
  withRedis,
  type Connection,
} from '@amba/redis';
import { targetConfig, type TargetFlags } from '../running.ts';
import { confirm, plain, print } from '../terminal.ts';

interface ListFlags extends TargetFlags {
  json?: boolean;
  raw?: boolean;
}

const PREVIEW_BYTES = 160;

export async function list(wanted: string[], flags: ListFlags): Promise<void> {
  await withRedis(targetConfig(flags), async (redis) => {
    const ids = await choose(redis, wanted);
    if (ids.length === 0) console.error('There are no dead letters.');
    for await (const letters of readDeadLetters(redis, ids)) {
      for (const letter of letters) await print(format(letter, flags));
    }
  });
}

export async function replay(wanted: string[], flags: TargetFlags): Promise<number> {
  return withRedis(targetConfig(flags), async (redis) => {
    const outputs = (await readSnapshot(redis)).outputs.map(({ name }) => name);
    let [replayed, orphans] = [0, 0];
    for await (const letters of readDeadLetters(redis, await choose(redis, wanted))) {
      // Nobody would take a line that is meant for a removed output.
      const wantedBack = letters.filter(({ output }) => !output || outputs.includes(output));
      await replayDeadLetters(redis, wantedBack);
      replayed += wantedBack.length;
      orphans += letters.length - wantedBack.length;
    }
    await print(`Replayed: ${replayed}. A line that fails again becomes a dead letter again.`);
    if (orphans > 0) await print(`Kept, because their output no longer exists: ${orphans}.`);
    return orphans > 0 ? 1 : 0;
  });
}

export async function purge(
  wanted: string[],
  flags: TargetFlags & { yes?: boolean },
): Promise<void> {
  await withRedis(targetConfig(flags), async (redis) => {
    const ids = await choose(redis, wanted);
    if (wanted.length === 0 && ids.length > 0) {
      await confirm(`Delete every dead letter (${ids.length}) for good?`, flags);
    }
    await purgeDeadLetters(redis, ids);
    await print(`Purged: ${ids.length}.`);
  });
}

async function choose(redis: Connection, wanted: string[]): Promise<string[]> {
  const ids = await listDeadLetters(redis);
  const known = new Set(ids);
  const unknown = wanted.filter((id) => !known.has(id));
  if (unknown.length > 0) throw new UserError(`There is no dead letter ${unknown.join(', ')}.`);
  return wanted.length > 0 ? [...new Set(wanted)] : ids;
}

function format({ line, ...about }: DeadLetter, { json, raw }: ListFlags): string | Buffer {
  if (raw) return line;
  // The text is for reading; base64 also holds bytes that are not UTF-8.
  if (json)
    return JSON.stringify({ ...about, line: line.toString(), base64: line.toString('base64') });
  const { id, receivedAt, output = 'all outputs', reason } = about;
  const rest = line.length > PREVIEW_BYTES ? `… (${line.length} bytes)` : '';
  return [
    `${id}  ${isoSeconds(receivedAt)}  for ${output}`,
    reason,
    line.toString('utf8', 0, PREVIEW_BYTES) + rest,
  ]
    .map(plain)
    .join('\n  ');
}
