const PREFIX = 'amba-twitter:';

export function ownTag(tag: string): string {
  return PREFIX + tag;
}

/** Some amba-twitter pipeline made the rule, though perhaps not this one. */
export function hasOurPrefix(rule: { readonly tag?: string | null }): boolean {
  return rule.tag?.startsWith(PREFIX) ?? false;
}

/** The tag as the user wrote it. The tags of other rules come back unchanged. */
export function plainTag(tag: string): string {
  return tag.startsWith(PREFIX) ? tag.slice(PREFIX.length) : tag;
}

/** What to call a rule in a message. */
export function ruleName({ id, tag }: { readonly id: string; readonly tag?: string }): string {
  return tag ? plainTag(tag) : id;
}
