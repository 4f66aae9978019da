import { deflateSync, inflateSync } from 'node:zlib';

/**
 * What most of X's lines have in common, which zlib is told beforehand. It is part of the schema:
 * stored lines cannot be read with any other, and each collection has a copy for other readers.
 */
export const DICTIONARY = Buffer.from(
  [
    '"note_tweet":{"text":"","withheld":{"copyright":false,"country_codes":["cashtags":[{"start":',
    '"media":[{"media_key":"3_1","type":"photo","url":"https://pbs.twimg.com/media/","preview_image_url":"',
    '"edit_controls":{"edits_remaining":5,"is_edit_eligible":true,"editable_until":"',
    '"geo":{"place_id":"","attachments":{"media_keys":["3_1"]},"in_reply_to_user_id":"',
    '"context_annotations":[{"domain":{"id":"131","name":"Unified Twitter Taxonomy","description":"',
    '"},"entity":{"id":"","name":"Interests and Hobbies"}},{"domain":{"id":"10","name":"Person","description":"',
    '"annotations":[{"start":0,"end":1,"probability":0.9,"type":"Organization","normalized_text":"',
    '"images":[{"url":"https://pbs.twimg.com/news_img/?format=jpg&name=orig","width":1200,"height":630},',
    '?format=jpg&name=150x150","width":150,"height":150}],"status":200,"title":"","description":"","unwound_url":"https://www.',
    '/photo/1","display_url":"pic.twitter.com/","expanded_url":"https://twitter.com/i/web/status/https://x.com/https://doi.org/10.',
    '"source":"Twitter Web App","source":"Twitter for Android","source":"Twitter for iPhone",',
    '"referenced_tweets":[{"type":"replied_to","id":"1"},{"type":"quoted","id":"1"},{"type":"retweeted","id":"1',
    '"includes":{"users":[{"created_at":"20","description":"","entities":{"url":{"urls":[{"start":0,"end":23,',
    '"url":"https://t.co/","expanded_url":"https://www.","display_url":""}]},"description":{"hashtags":[{"start":',
    '"location":"","name":"","pinned_tweet_id":"1","profile_image_url":"https://pbs.twimg.com/profile_images/1_normal.jpg",',
    '"protected":false,"public_metrics":{"followers_count":1,"following_count":1,"tweet_count":1,"listed_count":0,',
    '"like_count":1,"media_count":1},"url":"","username":"","verified":false,"verified_type":"none"}],"tweets":[{',
    '{"data":{"attachments":{},"author_id":"","conversation_id":"1","created_at":"202.000Z","edit_history_tweet_ids":["1"],',
    '"entities":{"hashtags":[{"start":0,"end":1,"tag":""}],"mentions":[{"start":3,"end":1,"username":"","id":"1"}],',
    '"urls":[{"start":1,"end":1,"url":"https://t.co/"}]},"geo":{},"id":"1","lang":"en","possibly_sensitive":false,',
    '"public_metrics":{"retweet_count":0,"reply_count":0,"like_count":0,"quote_count":0,"bookmark_count":0,',
    '"impression_count":0},"reply_settings":"everyone","text":"RT @"}]},"matching_rules":[{"id":"1","tag":"amba-twitter:',
  ].join(''),
);

export function compress(line: Buffer): Buffer {
  // zlib sets up its tables anew for each line, and a line needs only small ones.
  return deflateSync(line, {
    dictionary: DICTIONARY,
    windowBits: 14,
    memLevel: 5,
    chunkSize: 2048,
  });
}

export function expand(compressed: Uint8Array, size: number): Buffer {
  // One byte more than the line spares zlib a second buffer.
  return inflateSync(compressed, { dictionary: DICTIONARY, chunkSize: Math.max(size + 1, 64) });
}
