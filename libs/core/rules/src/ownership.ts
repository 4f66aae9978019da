// The mark lives in the tag on X, so it outlasts any loss of our own state.
const PREFIX = 'amba-twitter:';

export function ownTag(tag: string): string {
  return PREFIX + tag;
}

export function isOurs(rule: { readonly tag?: string | null }): boolean {
  return rule.tag?.startsWith(PREFIX) ?? false;
}

/** The tag as the user wrote it. The tags of other rules come back unchanged. */
export function plainTag(tag: string): string {
  return tag.startsWith(PREFIX) ? tag.slice(PREFIX.length) : tag;
}
