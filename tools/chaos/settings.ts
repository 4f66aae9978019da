import { COLLECTION } from '@amba/ports';
import { QUICK } from '../pipeline.ts';

export const TIME_SCALE = QUICK.x.timeScale;
export const REDIS_BYTES = 256 * 1024 * 1024;
export const TOPIC = 'chaos';
export const PARTITIONS = 3;
/** All that the workers write is in this folder, which a power cut strikes. */
export const DISK = 'disk';
export const COLLECTION_FILE = 'collection.sqlite';
export const MODULE_FILE = 'module.mjs';

export const OUTPUTS = ['kafka', 'file', 'module', COLLECTION] as const;
export type OutputName = (typeof OUTPUTS)[number];

/** A user's module that misbehaves on a tweet whose whole text tells it to. */
export const MODULE = `export default ({ id, text }) => {
  if (text === 'exit') process.exit(1);
  while (text === 'spin');
  return text === 'reject' ? Promise.reject(new Error('rejected')) : { id };
};
`;

/** The collector's amba-twitter.yaml. docs/guarantees.md lists how it differs from the defaults. */
export const SETTINGS = {
  // Search returns no retweet of a hashtag and no match in a quoted post, so some loss is certain.
  rules: [
    { tag: 'papers', domains: ['doi.org', 'arxiv.org'] },
    { tag: 'fashion', hashtags: ['fashion'] },
  ],
  outputs: {
    kafka: { kafka: { topic: TOPIC, partitions: PARTITIONS } },
    file: {
      format: 'jsonl',
      fields: ['id', 'received_at', 'full_text'],
      file: { path: `${DISK}/file/tweets.jsonl`, rotateSize: '256KB' },
    },
    module: { module: MODULE_FILE, timeLimit: '1s', file: `${DISK}/module/ids.jsonl` },
  },
  collection: { path: `${DISK}/${COLLECTION_FILE}` },
  ...QUICK,
  // As by default, the overlap is twice the silence that ends a connection.
  x: { ...QUICK.x, silenceLimit: '1500ms' },
  gaps: { overlap: '3s', autoFillTweets: 1_000_000 },
  // Small enough for the longer outages of Redis to overflow it.
  fetcher: { queueSize: '512KB' },
  monitor: {
    ...QUICK.monitor,
    checkEvery: '400ms',
    killAfter: '1s',
    maxRestarts: 1000,
    restartWindow: '10s',
  },
};
