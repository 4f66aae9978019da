import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { LineFramer } from '@amba/common';
import { streamTopic } from '@amba/testing';
import { TOPIC } from './settings.ts';
import type { Copy, Output } from './verdict.ts';

// What really happened, read from the servers' and the outputs' own files and not from any count.

const OPENING_BRACE = 0x7b;

/** Ends with what follows the last line break, if anything does. */
async function* linesOf(path: string): AsyncGenerator<Buffer[]> {
  const framer = new LineFramer(Infinity);
  for await (const chunk of createReadStream(path, { highWaterMark: 1024 * 1024 })) {
    yield framer.push(chunk as Buffer);
  }
  const rest = framer.flush();
  if (rest.length > 0) yield [rest];
}

async function pathsIn(folder: string, ending: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true });
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}

function parse<T>(text: string): T | undefined {
  try {
    return JSON.parse(text) as T;
  } catch {
    return undefined;
  }
}

/** The ids of the tweets in Redis's log of commands, where each of X's lines is still a line. */
export async function readAppendOnlyFiles(folder: string): Promise<Set<string>> {
  const ids = new Set<string>();
  for (const path of await pathsIn(folder, '.incr.aof')) {
    for await (const lines of linesOf(path)) {
      for (const line of lines.filter((bytes) => bytes[0] === OPENING_BRACE)) {
        const id = parse<{ data?: { id?: string } }>(line.toString())?.data?.id;
        if (id) ids.add(id);
      }
    }
  }
  return ids;
}

export async function readKafka(brokers: string): Promise<Output> {
  const output: Output = { name: 'Kafka', copies: [], torn: 0 };
  for await (const { value } of streamTopic(brokers, TOPIC)) {
    const event = parse<{ subj_id: string; timestamp: string }>(value);
    add(output, event && { id: event.subj_id, receivedAt: Date.parse(event.timestamp) });
  }
  return output;
}

export async function readFiles(folder: string): Promise<Output> {
  const output: Output = { name: 'files', copies: [], torn: 0 };
  for (const path of await pathsIn(folder, '.jsonl')) {
    for await (const lines of linesOf(path)) {
      for (const line of lines) {
        const record = parse<{ id: string; received_at: string }>(line.toString());
        add(output, record && { id: record.id, receivedAt: Date.parse(record.received_at) });
      }
    }
  }
  return output;
}

function add(output: Output, copy: Copy | undefined): void {
  if (copy) output.copies.push(copy);
  else output.torn += 1;
}
