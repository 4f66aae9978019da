import { UserError } from '@amba/common';
import { closest } from 'fastest-levenshtein';

const SPAN = 'start end';
const WITHHELD = 'copyright country_codes scope';

/** The names that X gives inside these objects and lists. Other paths are not checked. */
const INNER_NAMES: Record<string, string> = {
  public_metrics:
    'retweet_count reply_count like_count quote_count bookmark_count impression_count',
  edit_controls: 'edits_remaining is_edit_eligible editable_until',
  withheld: WITHHELD,
  attachments: 'media_keys poll_ids media_source_tweet_id',
  geo: 'place_id coordinates',
  note_tweet: 'text entities',
  referenced_tweets: 'type id',
  context_annotations: 'domain entity',
  matching_rules: 'id tag',
  includes: 'users tweets media polls places topics',
  entities: 'annotations cashtags hashtags mentions urls',
  'entities.annotations': `${SPAN} normalized_text probability type`,
  'entities.cashtags': `${SPAN} tag`,
  'entities.hashtags': `${SPAN} tag`,
  'entities.mentions': `${SPAN} id username`,
  'entities.urls': `${SPAN} url expanded_url display_url unwound_url media_key status title description images`,
  author: `id name username created_at description entities location url protected verified verified_type
    public_metrics pinned_tweet_id most_recent_tweet_id profile_image_url profile_banner_url withheld
    affiliation confirmed_email connection_status is_identity_verified parody receives_your_dm
    subscribes_to_you subscription subscription_type verified_followers_count`,
  'author.public_metrics':
    'followers_count following_count tweet_count listed_count like_count media_count',
  'author.withheld': WITHHELD,
};

/** Refuses a misspelt name inside an object that we know, which would give an empty column. */
export function checkInnerNames(field: string): void {
  const path = field.split('.').filter((name) => !/^\d+$/.test(name));
  for (const [depth, name] of path.entries()) {
    const parent = path.slice(0, depth).join('.');
    const names = Object.hasOwn(INNER_NAMES, parent) ? INNER_NAMES[parent]!.split(/\s+/) : [name];
    if (names.includes(name)) continue;
    const nearest =
      names.find((known) => known.startsWith(name.slice(0, 4))) ?? closest(name, names);
    throw new UserError(
      `Unknown field "${field}". Did you mean "${parent}.${nearest}"? "${parent}" holds ${names.join(', ')}. ` +
        `If X really sends it, write "data.${field}".`,
    );
  }
}
