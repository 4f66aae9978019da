// The values are those of X's OpenAPI specification: version 2.166 and the stream of 2.167 have
// the "tweet" names, and the search of 2.167 has the "post" names.
import * as z from 'zod';

export type Spelling = 'tweet' | 'post';

/** What a request asks for, always under the "tweet" names. */
export type Selection = Record<'tweet' | 'user' | 'media' | 'expansions', ReadonlySet<string>>;

const TWEET = `article attachments card_uri community_id context_annotations conversation_id
  created_at display_text_range edit_controls entities geo id lang media_metadata
  non_public_metrics organic_metrics possibly_sensitive promoted_metrics public_metrics
  reply_settings scopes source suggested_source_links suggested_source_links_with_counts text
  withheld`;
const USER = `confirmed_email connection_status created_at description entities id
  is_identity_verified location name parody profile_banner_url profile_image_url protected
  public_metrics receives_your_dm subscription subscription_type url username verified
  verified_followers_count verified_type withheld`;
const EXPANSIONS = `article.cover_media article.media_entities attachments.media_keys
  attachments.media_source_tweet attachments.poll_ids author_id entities.mentions.username
  geo.place_id in_reply_to_user_id`;

/** A parameter that takes some of these names, with commas between them and none twice. */
export function listOf(names: string): z.ZodType<string[] | undefined> {
  const known = z.enum(names.split(/\s+/), {
    error: ({ input }) => `[${String(input)}] is not one of the values`,
  });
  return z
    .string()
    .transform((text) => text.split(','))
    .pipe(z.array(known))
    .refine((list) => new Set(list).size === list.length, 'names a value twice')
    .optional();
}

const ATTACHED = {
  'media.fields': listOf(`alt_text duration_ms height media_key non_public_metrics organic_metrics
    preview_image_url promoted_metrics public_metrics type url variants width`),
  'place.fields': listOf('contained_within country country_code full_name geo id name place_type'),
  'poll.fields': listOf('duration_minutes end_datetime id options voting_status'),
};

export const FIELD_PARAMETERS = {
  tweet: {
    ...ATTACHED,
    'tweet.fields': listOf(`${TWEET} author_id edit_history_tweet_ids in_reply_to_user_id
      note_tweet referenced_tweets`),
    'user.fields': listOf(`${USER} affiliation most_recent_tweet_id pinned_tweet_id`),
    expansions: listOf(`${EXPANSIONS} edit_history_tweet_ids entities.note.mentions.username
      referenced_tweets.id referenced_tweets.id.attachments.media_keys
      referenced_tweets.id.author_id`),
  },
  post: {
    ...ATTACHED,
    'post.fields': listOf(`${TWEET} article_title matched_media_notes note_post
      note_request_suggestions paid_partnership`),
    'user.fields': listOf(`${USER} subscribes_to_you`),
    expansions: listOf(`${EXPANSIONS} edit_history_post_ids referenced_posts username`),
  },
};

type Requested = Partial<Record<`${Spelling | 'user' | 'media'}.fields` | 'expansions', string[]>>;

export function selectionOf(request: Requested, spelling: Spelling): Selection {
  const named = (parameter: keyof Requested): string[] =>
    (request[parameter] ?? []).map((name) =>
      name.replace('referenced_posts', 'referenced_tweets.id').replace('_post', '_tweet'),
    );
  const expansions = named('expansions');
  const always = ['id', 'text', ...(spelling === 'tweet' ? ['edit_history_tweet_ids'] : [])];
  // An expansion brings the field that it expands.
  const expanded = expansions.map((name) => name.split('.')[0]!);
  return {
    tweet: new Set([...always, ...expanded, ...named(`${spelling}.fields`)]),
    user: new Set(['id', 'name', 'username', ...named('user.fields')]),
    media: new Set(['media_key', 'type', ...named('media.fields')]),
    expansions: new Set(expansions),
  };
}
