import { includedObjects, referenceOf, sentAuthorOf, type Tweet } from '@amba/tweets';

type Json = Record<string, unknown>;

const under = (prefix: string, names: string): string[] =>
  names.split(/\s+/).map((name) => prefix + name);

/** The columns of twarc-csv 0.7.2, in its order. */
export const TWARC_COLUMNS = [
  ...under('', 'id conversation_id'),
  ...under('referenced_tweets.', 'replied_to.id retweeted.id quoted.id'),
  ...under(
    '',
    'author_id in_reply_to_user_id in_reply_to_username retweeted_user_id retweeted_username',
  ),
  ...under('', 'quoted_user_id quoted_username created_at text lang source'),
  ...under(
    'public_metrics.',
    'impression_count reply_count retweet_count quote_count like_count bookmark_count',
  ),
  ...under('', 'reply_settings edit_history_tweet_ids'),
  ...under('edit_controls.', 'edits_remaining editable_until is_edit_eligible'),
  ...under('', 'possibly_sensitive withheld.scope withheld.copyright withheld.country_codes'),
  ...under('entities.', 'annotations cashtags hashtags mentions urls'),
  ...under('', 'context_annotations attachments.media attachments.media_keys'),
  ...under('attachments.poll.', 'duration_minutes end_datetime id options voting_status'),
  'attachments.poll_ids',
  ...under('author.', 'id created_at username name description'),
  ...under('author.entities.description.', 'cashtags hashtags mentions urls'),
  ...under('author.', 'entities.url.urls url location pinned_tweet_id profile_image_url protected'),
  ...under('author.public_metrics.', 'followers_count following_count listed_count tweet_count'),
  ...under(
    'author.',
    'verified verified_type withheld.scope withheld.copyright withheld.country_codes',
  ),
  ...under(
    'geo.',
    'coordinates.coordinates coordinates.type country country_code full_name geo.bbox',
  ),
  ...under('geo.', 'geo.type id name place_id place_type'),
  'matching_rules',
  ...under('__twarc.', 'retrieved_at url version'),
];

/** The object in which each of those columns is a path. A retweet has its original's content. */
export function twarcRow(tweet: Tweet): Json {
  const [retweeted, quoted, answered] = ['retweeted', 'quoted', 'replied_to'].map((type) =>
    referenceOf(tweet, type),
  );
  const content = (name: string): unknown => retweeted?.tweet?.[name] ?? tweet[name];
  const geo = tweet.geo as Json | undefined;
  const attachments = content('attachments') as Json | undefined;
  return {
    ...tweet,
    referenced_tweets: Object.fromEntries(
      (tweet.referenced_tweets ?? []).map(({ type, id }) => [type, { id }]),
    ),
    in_reply_to_username: answered?.author?.username,
    retweeted_user_id: retweeted?.tweet?.author_id,
    retweeted_username: retweeted?.author?.username,
    quoted_user_id: quoted?.tweet?.author_id,
    quoted_username: quoted?.author?.username,
    text: content('text'),
    public_metrics: content('public_metrics'),
    context_annotations: content('context_annotations'),
    entities: asWords(content('entities')),
    attachments: attachments && {
      ...attachments,
      media: includedObjects(tweet, 'media', attachments.media_keys)?.map((media) => media ?? {}),
      poll: includedObjects(tweet, 'polls', attachments.poll_ids)?.at(-1),
    },
    author: authorRow(sentAuthorOf(tweet)),
    geo: geo && {
      ...geo,
      ...includedObjects(tweet, 'places', [geo.place_id])?.[0],
    },
    matching_rules: tweet.matching_rules.length > 0 ? tweet.matching_rules : undefined,
  };
}

function authorRow(author: Json | undefined): Json | undefined {
  const { url, description } = (author?.entities ?? {}) as Json;
  const site = asWords(url);
  const address = (site?.urls as unknown[] | undefined)?.at(-1) ?? author?.url;
  return (
    author && {
      ...author,
      url: address,
      entities: { url: site, description: asWords(description) },
    }
  );
}

function asWords(entities: unknown): Json | undefined {
  if (!(entities instanceof Object)) return undefined;
  const each = (name: string, toWord: (item: Record<string, string>) => unknown): unknown => {
    const list = (entities as Json)[name];
    return Array.isArray(list)
      ? list.map((item) => toWord((item ?? {}) as Record<string, string>))
      : undefined;
  };
  return {
    ...entities,
    cashtags: each('cashtags', ({ tag }) => `$${tag}`),
    hashtags: each('hashtags', ({ tag }) => `#${tag}`),
    mentions: each('mentions', ({ username }) => `@${username}`),
    urls: each('urls', (link) =>
      link.media_key ? link.display_url : (link.expanded_url ?? link.url),
    ),
  };
}
