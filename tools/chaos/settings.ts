import { QUICK } from '../pipeline.ts';

export const TIME_SCALE = QUICK.x.timeScale;
export const REDIS_BYTES = 256 * 1024 * 1024;
export const TOPIC = 'chaos';
export const FILES_FOLDER = 'files';

/** The collector's amba-twitter.yaml. docs/guarantees.md lists how it differs from the defaults. */
export const SETTINGS = {
  // Search returns no retweet of a hashtag and no match in a quoted post, so some loss is certain.
  rules: [
    { tag: 'papers', domains: ['doi.org', 'arxiv.org'] },
    { tag: 'fashion', hashtags: ['fashion'] },
  ],
  outputs: {
    kafka: { kafka: { topic: TOPIC } },
    file: {
      format: 'jsonl',
      fields: ['id', 'received_at', 'full_text'],
      file: { path: `${FILES_FOLDER}/tweets.jsonl`, rotateSize: '4MB' },
    },
  },
  ...QUICK,
  // As by default, the overlap is twice the silence that ends a connection.
  x: { ...QUICK.x, silenceLimit: '1500ms' },
  gaps: { overlap: '3s', autoFillTweets: 1_000_000 },
  // Small enough for the longer outages of Redis to overflow it.
  fetcher: { queueSize: '4MB' },
  monitor: { ...QUICK.monitor, killAfter: '1s', maxRestarts: 1000, restartWindow: '10s' },
};
