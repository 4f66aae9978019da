import type { RuleNode, Term } from './syntax.ts';

const words = (text: string): string[] => text.split(/\s+/);

const SEARCH = words(`keyword # @ $ from to url retweets_of context entity conversation_id list
  in_reply_to_tweet_id in_reply_to_status_id retweets_of_tweet_id retweets_of_status_id
  quotes_of_tweet_id quotes_of_status_id place place_country point_radius bounding_box
  geo_bounding_box is has lang`);

const STREAM_ONLY = words(`url_contains url_title url_description bio bio_name bio_location sample
  source embedding embedding_threshold from_affiliate_of to_affiliate_of min_followers
  followers_count tweets_count following_count listed_count`);

const NEEDS_COMPANY = words('is has lang sample embedding_threshold');

export function isDocumented({ operator }: Term): boolean {
  return SEARCH.includes(operator) || STREAM_ONLY.includes(operator);
}

export function isSearchable({ operator, proximity }: Term): boolean {
  return SEARCH.includes(operator) && proximity === undefined;
}

/** X refuses a rule that could match through negations, `is:`, `has:` or `lang:` alone. */
export function standsAlone(node: RuleNode): boolean {
  switch (node.kind) {
    case 'term':
      return !NEEDS_COMPANY.includes(node.operator);
    case 'not':
      return false;
    case 'and':
      return node.children.some(standsAlone);
    case 'or':
      return node.children.every(standsAlone);
  }
}
