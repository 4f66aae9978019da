import { parseConfig, xSettings } from '@amba/config';
import { startSimulator, until } from '@amba/testing';
import { expect, it, onTestFinished } from 'vitest';
import { XApi } from './api.ts';
import { fieldQuery, postFieldQuery } from './fields.ts';

const NONE = { tweet: [], user: [], media: [], place: [], poll: [], expansions: [] };

it.each([
  ['media', 'attachments.media_keys'],
  ['place', 'geo.place_id'],
  ['poll', 'attachments.poll_ids'],
])('%s fields bring the expansion %s, once', (kind, expansion) => {
  for (const toQuery of [fieldQuery, postFieldQuery]) {
    for (const expansions of [[], [expansion]]) {
      const query = toQuery({ ...NONE, [kind]: ['id'], expansions });
      expect(query).toEqual({ [`${kind}.fields`]: 'id', expansions: expansion });
    }
  }
});

it('asks under the post names only for what they have', () => {
  const query = postFieldQuery({
    ...NONE,
    tweet: ['note_tweet', 'referenced_tweets', 'lang', 'author_id', 'edit_history_tweet_ids'],
    user: ['pinned_tweet_id', 'most_recent_tweet_id', 'affiliation', 'url'],
    expansions: [
      'referenced_tweets.id.author_id',
      'attachments.media_source_tweet',
      'entities.note.mentions.username',
    ],
  });
  expect(query).toEqual({
    'post.fields': 'note_post,lang',
    'user.fields': 'url',
    expansions: 'referenced_posts,attachments.media_source_tweet,author_id,edit_history_post_ids',
  });
});

it.each([
  ['tweet', 3],
  ['post', 4],
])(
  'finds 150 tweets whole where search takes only the %s names',
  async (searchSpelling, requests) => {
    const x = await startSimulator({ searchSpelling, timeScale: 0.001 });
    onTestFinished(x.stop);
    const variables = { TWITTER_API_URL: x.url, TWITTER_BEARER_TOKEN: x.token };
    const settings = { fields: { media: ['url'] } };
    const api = new XApi(xSettings(parseConfig({ variables, settings, origin: '', baseDir: '/' })));
    const query = 'url:"doi.org" -is:quote';
    await x.addRules([{ value: query }]);
    const ids = await x.post(150);
    const untilAt = Math.ceil((Date.now() + 1) / 1000) * 1000;
    await until(() => Date.now() > untilAt + 10);

    const request = {
      query,
      rule: { id: '1' },
      fromAt: untilAt - 60_000,
      untilAt,
      mostTweets: 100,
    };
    const first = await api.search(request);
    const second = await api.search({ ...request, nextToken: first.nextToken });
    const lines = [...first.lines, ...second.lines].map((line) => JSON.parse(line));
    expect(lines.map(({ data }) => data.id).reverse()).toEqual(ids);
    for (const { data, includes } of lines) {
      expect(data.edit_history_tweet_ids).toEqual([data.id]);
      expect(includes.users[0]).toMatchObject({ id: data.author_id, location: 'Nowhere' });
      expect(includes.tweets?.[0].id).toBe(data.referenced_tweets?.[0].id);
    }
    expect(lines.some(({ data }) => data.in_reply_to_user_id)).toBe(true);
    expect(lines.some(({ includes }) => includes.media?.[0].url)).toBe(true);
    expect(await api.search({ ...request, query: 'bio:x' })).toHaveProperty('refused');
    expect((await x.stats()).searches).toBe(requests);
  },
);
