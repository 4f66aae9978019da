import {
  tagFilter,
  type RuleBook,
  type TagFacts,
  type TagStore,
  type TweetFilter,
} from '@amba/rules';

/** Which tweets one output takes, kept in step with the rules' history. */
export class TagFilter {
  accepts: TweetFilter = () => true;
  private basis: { book?: RuleBook } | undefined;

  constructor(
    private readonly output: { name: string; tags?: string[] },
    private readonly settings: Pick<TagFacts, 'configured' | 'otherTags'>,
    private readonly ports: TagStore,
  ) {}

  /** Rejects while a tag is unknown, so that the tweets wait and are not skipped. */
  async refresh(): Promise<void> {
    const { name, tags } = this.output;
    const book = tags && (await this.ports.readBook());
    if (this.basis && this.basis.book === book) return;
    const past = await this.ports.readPast();
    if (tags && book) this.accepts = tagFilter(name, tags, { ...this.settings, book, past });
    // With no rule to compare them with, the tags are still unchecked.
    const checked = this.settings.configured.length > 0 || book?.history?.length;
    if (checked || !tags) await this.ports.saveTags([...(past.tags ?? []), ...(tags ?? [])]);
    this.basis = { book };
  }
}
