// Keeps the tweets that link to a DOI, as one small JSON object each. In amba-twitter.yaml:
//
//   outputs:
//     papers:
//       module: paper-links.mjs
//       file: papers.jsonl
//
// The file needs no imports, so it can be copied anywhere.

const DOI_LINK = /^https?:\/\/(?:dx\.|www\.)?doi\.org\/(10\.\d+\/[^?#]+)/i;

/** @type {import('amba-twitter/events').Transformer} */
export default function paperLinks(tweet) {
  const links = [tweet, ...(tweet.includes.tweets ?? [])].flatMap(
    ({ entities }) => entities?.urls ?? [],
  );
  const dois = links.flatMap(({ expanded_url = '' }) => DOI_LINK.exec(expanded_url)?.[1] ?? []);
  if (dois.length === 0) return undefined;

  const author = tweet.includes.users.find(({ id }) => id === tweet.author_id);
  return { id: tweet.id, by: author?.username ?? null, dois: [...new Set(dois)] };
}
