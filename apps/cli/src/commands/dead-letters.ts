import { grouped, isoSeconds, SECOND, UserError } from '@amba/common';
import type { Config } from '@amba/config';
import { DeadLetterStore } from '@amba/dead-letters';
import { COLLECTION, type DeadLetter } from '@amba/ports';
import {
  readQueueNames,
  readSnapshot,
  withRedis,
  type Connection,
  type QueueNames,
} from '@amba/redis';
import { targetConfig, type TargetFlags } from '../running.ts';
import { confirm, plain, print } from '../terminal.ts';

interface Choice extends TargetFlags {
  /** Only the letters of this output. */
  output?: string;
}

interface ListFlags extends Choice {
  json?: boolean;
  raw?: boolean;
}

const PREVIEW_BYTES = 160;
const EXPLAIN_AFTER_MS = 10 * SECOND;

export function list(wanted: string[], flags: ListFlags): Promise<number> {
  return withStore(wanted, flags, async (store, names) => {
    let none = store.elsewhere.length === 0;
    for await (const letter of choose(store, names, wanted, flags)) {
      const output = letter.output && names.outputOf(letter.output);
      await print(format({ ...letter, output }, flags));
      none = false;
    }
    if (none) console.error('There are no dead letters.');
    return 0;
  });
}

export function replay(wanted: string[], flags: Choice & { to?: string }): Promise<number> {
  return withStore(wanted, flags, async (store, names, redis, config) => {
    const { to } = flags;
    const outputs = await currentOutputs(redis, config);
    if (to !== undefined && !outputs.includes(to)) {
      throw new UserError(
        `--to: no parser has an output "${to}". Choose from: ${outputs.join(', ')}`,
      );
    }
    const queues = outputs.map((output) => names.queueOf(output));
    const named = wanted.length > 0 || flags.output !== undefined;
    const [ids, orphans] = [new Set<string>(), new Map<string, number>()];
    for await (const { id, output } of choose(store, names, wanted, flags)) {
      const isOrphan = output !== undefined && !queues.includes(output);
      if (to === undefined ? !isOrphan : named || isOrphan) ids.add(id);
      else if (isOrphan) orphans.set(output, (orphans.get(output) ?? 0) + 1);
    }
    const replayed = await store.replay(ids, to && names.queueOf(to), explainLongWait());
    await print(`Replayed: ${replayed}. Each stays a dead letter until it is delivered.`);
    for (const [queue, count] of orphans) {
      const output = names.outputOf(queue);
      await print(
        `Kept, because their output ${output} no longer exists: ${count}. ` +
          `To send them to another, add "--output ${output} --to NAME".`,
      );
    }
    return orphans.size > 0 ? 1 : 0;
  });
}

export function purge(wanted: string[], flags: Choice & { yes?: boolean }): Promise<number> {
  return withStore(wanted, flags, async (store, names) => {
    const ids = new Set<string>();
    for await (const { id } of choose(store, names, wanted, flags)) ids.add(id);
    if (wanted.length === 0 && ids.size > 0) {
      const which = flags.output ? ` of ${flags.output}` : '';
      await confirm(`Delete every dead letter${which} (${ids.size}) for good?`, flags);
    }
    await store.purge(ids);
    if (wanted.length === 0 && !flags.output) await store.forgetElsewhere();
    await print(`Purged: ${ids.size}.`);
    return 0;
  });
}

/** Afterwards it names the letters that are out of reach, which also make the exit code 1. */
function withStore(
  wanted: string[],
  flags: TargetFlags,
  use: (
    store: DeadLetterStore,
    names: QueueNames,
    redis: Connection,
    config: Config,
  ) => Promise<number>,
): Promise<number> {
  const config = targetConfig(flags);
  return withRedis(config, async (redis) => {
    const store = await DeadLetterStore.open(redis, config);
    const missed = wanted.length > 0 ? [] : store.elsewhere;
    const code = await use(store, await readQueueNames(redis), redis, config);
    for (const { host, path, count } of missed) {
      const where = `${grouped(count)} more are in ${path} on ${host}`;
      console.error(plain(`${where}. Run this command there too.`));
    }
    return missed.length > 0 ? 1 : code;
  });
}

async function* choose(
  store: DeadLetterStore,
  names: QueueNames,
  wanted: string[],
  { output }: Choice,
): AsyncGenerator<DeadLetter> {
  const unknown = new Set(wanted);
  for await (const letter of store.letters()) {
    const named = wanted.length === 0 || unknown.delete(letter.id);
    const owner = letter.output && names.outputOf(letter.output);
    if (named && (output === undefined || owner === output)) yield letter;
  }
  if (unknown.size === 0) return;
  const hosts = store.elsewhere.map(({ host }) => host).join(', ');
  const hint = hosts && ` Some are in files that can be read only on ${hosts}.`;
  throw new UserError(`There is no dead letter ${[...unknown].join(', ')}.${hint}`);
}

/** Redis keeps a removed output for a while, so the parsers are asked first. */
async function currentOutputs(redis: Connection, { monitor }: Config): Promise<string[]> {
  const { heartbeats, outputs, at } = await readSnapshot(redis);
  const served = heartbeats
    .filter(({ beatAt }) => at - beatAt < monitor.stallAfter)
    .flatMap((heartbeat) => Object.keys(heartbeat.outputs ?? {}));
  const names = served.length > 0 ? new Set(served) : new Set(outputs.map(({ name }) => name));
  return [...names].filter((name) => name !== COLLECTION);
}

function explainLongWait(): () => void {
  let explainAt = performance.now() + EXPLAIN_AFTER_MS;
  return () => {
    if (performance.now() < explainAt) return;
    explainAt = Infinity;
    console.error(
      'Waiting for the outputs to take what was replayed so far. Ctrl-C loses nothing.',
    );
  };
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
