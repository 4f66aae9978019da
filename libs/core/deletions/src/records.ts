import { createFormat, oneLine, type FieldSettings, type Mapped } from '@amba/formats';
import {
  asObject,
  isObject,
  objectsIn,
  parseJson,
  toMessage,
  type JsonObject,
  type StreamMessage,
  type Tweet,
} from '@amba/tweets';
import { SCRUB_GEO, type ReasonOf } from './deletion.ts';
import { cellsOf, valueIn, type Layout } from './layout.ts';
import { scrub } from './scrub.ts';

/** What the collection knows. */
export interface Knowledge {
  readonly reasonOf: ReasonOf;
  tweetOf(id: string): Tweet | undefined;
}

/** "unreadable": nothing tells which tweet the record is of. */
export type Verdict<Changed = string> = 'kept' | 'removed' | 'unreadable' | { changed: Changed };

const HOLDS_COPY = /^(data\.)?includes(\.|$)/;
const HOLDS_PLACE = /^(data\.)?geo(\.|$)|^place$/;

/** What becomes of one record of an output file, which is given without its line end. */
export function judgeRecord(record: Buffer, layout: Layout, known: Knowledge): Verdict {
  return layout.format === 'json'
    ? judgeJson(record, known)
    : judgeCells(record.toString(), layout, known);
}

function judgeJson(record: Buffer, known: Knowledge): Verdict {
  let value: JsonObject;
  try {
    value = asObject(parseJson(record).value);
  } catch {
    return 'unreadable';
  }
  const isRawLine = isObject(value.data) && !('includes' in value.data);
  const judge = isObject(value.subj) ? judgeEvent : isRawLine ? judgeMessage : judgeJsonFields;
  const verdict = judge(value, known);
  return typeof verdict === 'string'
    ? verdict
    : { changed: oneLine(JSON.stringify(verdict.changed)) };
}

function judgeMessage(message: object, { reasonOf }: Knowledge): Verdict<StreamMessage> {
  if (!idIn((message as StreamMessage).data.id)) return 'unreadable';
  const scrubbed = scrub(message as StreamMessage, reasonOf);
  return scrubbed.kind === 'changed' ? { changed: scrubbed.message } : scrubbed.kind;
}

function judgeEvent(event: JsonObject, known: Knowledge): Verdict<object> {
  const subj = asObject(event.subj);
  const verdict = judgeMessage(toMessage(asObject(subj.data)), known);
  if (typeof verdict === 'string') return verdict;
  const data = flat(verdict.changed);
  const originalId = objectsIn(data.referenced_tweets)[0]?.id;
  const hasOriginal = objectsIn(asObject(data.includes).tweets).some(({ id }) => id === originalId);
  const author = hasOriginal ? {} : { 'original-tweet-author': null };
  return { changed: { ...event, subj: { ...subj, ...author, data } } };
}

function judgeJsonFields(row: JsonObject, known: Knowledge): Verdict<object> {
  const verdict = judgeFields(row, known);
  if (typeof verdict === 'string') return verdict;
  const changed = { ...row };
  for (const [field, tweet] of verdict.changed) {
    const json = tweet && written(tweet, { format: 'jsonl', fields: [field], delimiter: '' });
    changed[field] = json ? (JSON.parse(json) as JsonObject)[field] : null;
  }
  return JSON.stringify(changed) === JSON.stringify(row) ? 'kept' : { changed };
}

function judgeCells(
  record: string,
  layout: Exclude<Layout, { format: 'json' }>,
  known: Knowledge,
): Verdict {
  const { format, fields, delimiter } = layout;
  const cells = cellsOf(record, layout);
  if (!cells) return 'unreadable';
  const row = Object.fromEntries(fields.map((field, at) => [field, valueIn(cells[at]!, format)]));
  const verdict = judgeFields(row, known);
  if (typeof verdict === 'string') return verdict;
  const changed = fields.map((field, at) => {
    if (!verdict.changed.has(field)) return cells[at];
    const tweet = verdict.changed.get(field);
    const cell = tweet ? written(tweet, { format, fields: [field], delimiter }) : '';
    return cell === '""' ? '' : cell;
  });
  return changed.join(delimiter) === record ? 'kept' : { changed: changed.join(delimiter) };
}

/** Gives the fields to write anew, each with the tweet to take it from, or with none to empty it. */
function judgeFields(row: JsonObject, known: Knowledge): Verdict<Map<string, Tweet | undefined>> {
  const { reasonOf } = known;
  const sent = tweetIn(row);
  if (sent.id === undefined) return 'unreadable';
  const scrubbed = scrub(toMessage(sent), reasonOf);
  if (scrubbed.kind === 'removed') return 'removed';

  const changed = new Map<string, Tweet | undefined>();
  const fields = Object.keys(row);
  const losesPlace = reasonOf(sent.id) === SCRUB_GEO;
  for (const field of losesPlace ? fields.filter((name) => HOLDS_PLACE.test(name)) : []) {
    changed.set(field, undefined);
  }
  const copies = fields.filter((name) => HOLDS_COPY.test(name));
  const own = (scrubbed.kind === 'changed' ? flat(scrubbed.message) : sent) as Tweet;
  if (scrubbed.kind === 'changed' && 'data' in row) changed.set('data', own);
  // A field such as includes.tweets.text does not say whose text it is, but the collection does.
  const stored = copies.length > 0 ? known.tweetOf(sent.id) : undefined;
  const related = [sent, ...(stored ? [stored, ...(stored.includes.tweets ?? [])] : [])]
    .flatMap(({ referenced_tweets }) => objectsIn(referenced_tweets).map(({ id }) => id))
    .concat(row['includes.tweets.id'], row['referenced_tweets.id']);
  if (scrubbed.kind === 'changed' || losesPlace || related.some((id) => reasonOf(idIn(id) ?? ''))) {
    for (const field of copies) changed.set(field, stored ?? own);
  }
  return changed.size > 0 ? { changed } : 'kept';
}

/** As much of the tweet as the fields of a record give. */
function tweetIn(row: JsonObject): JsonObject & { id?: string } {
  const data = asObject(row.data);
  const field = (name: string): unknown => row[name] || row[`data.${name}`] || data[name];
  const inUrl =
    typeof row.url === 'string' && /^https:\/\/x\.com\/\w+\/status\/(\d+)$/.exec(row.url);
  const retweetedId = idIn(row['referenced_tweets.retweeted.id']);
  return {
    ...data,
    id: idIn(field('id')) ?? (inUrl ? inUrl[1] : undefined),
    author_id: field('author_id'),
    geo: field('geo'),
    referenced_tweets: retweetedId
      ? [{ type: 'retweeted', id: retweetedId }]
      : field('referenced_tweets'),
    includes: field('includes') ?? { tweets: field('includes.tweets') },
  };
}

const idIn = (value: unknown): string | undefined =>
  typeof value === 'string' && /^\d+$/.test(value) ? value : undefined;

const flat = ({ data, includes, matching_rules }: StreamMessage): JsonObject => ({
  ...data,
  includes,
  matching_rules,
});

function written(tweet: Tweet, settings: FieldSettings): string {
  const [mapped] = createFormat(settings).map([{ tweet, receivedAt: 0 }]) as Mapped[];
  return mapped?.kind === 'record' ? (mapped.record as string) : '';
}
