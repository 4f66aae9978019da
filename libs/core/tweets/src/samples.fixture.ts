import type { StreamMessage } from './schema.ts';

/** For tests: a synthetic stream message, a quote of a tweet that links to a paper. */
export function quoteMessage(): StreamMessage {
  const user = (id: string, username: string): object => ({
    id,
    username,
    name: `Synthetic ${username}`,
    verified: true,
    pinned_tweet_id: '7',
    most_recent_tweet_id: '8',
    public_metrics: { followers_count: 12, tweet_count: 34 },
  });
  return {
    data: {
      id: '1800000000000000002',
      text: 'Worth reading 😀',
      created_at: '2026-11-05T09:30:00.000Z',
      author_id: '11',
      conversation_id: '1800000000000000002',
      lang: 'en',
      edit_history_tweet_ids: ['1800000000000000002'],
      referenced_tweets: [{ type: 'quoted', id: '1800000000000000001' }],
      public_metrics: { retweet_count: 3 },
    },
    includes: {
      users: [user('11', 'example_reader'), user('22', 'example_lab')],
      tweets: [
        {
          id: '1800000000000000001',
          text: 'Our paper https://t.co/a',
          author_id: '22',
          entities: {
            urls: [{ url: 'https://t.co/a', expanded_url: 'https://doi.org/10.5555/a' }],
          },
          public_metrics: { retweet_count: 9 },
        },
      ],
    },
    matching_rules: [{ id: '1377000000000000001', tag: 'papers' }],
  };
}

/** The same JSON as X's newer specification spells it. */
export function withPostSpelling(json: string): string {
  return json
    .replaceAll('"retweet_count"', '"repost_count"')
    .replace(/(?<=["_])tweet(?=s?"|_\w+")/g, 'post');
}
