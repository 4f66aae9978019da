import type { JsonObject, Notice, StreamMessage } from '@amba/tweets';

/** Recognises one kind of record or table row, and maps it to stream messages. */
export interface ArchiveFormat {
  /** As the summary names it. */
  readonly name: string;
  /** It only holds other records, whose format the summary names instead. */
  readonly isWrapper?: boolean;
  recognises?(record: JsonObject, reader: Reader): boolean;
  /** The names come in lower case. A row is then a record, without values for its empty cells. */
  recognisesHeader?(columns: string[]): boolean;
  read(record: JsonObject, reader: Reader): void;
  /** Gives the tweets that waited for a later record, since none will come. */
  flush?(reader: Reader): void;
}

export interface Origin {
  readonly format?: string;
  readonly receivedAt?: number;
}

/** Takes what a format finds in a record. */
export interface Reader {
  readonly file: {
    readonly name: string;
    /** What a JavaScript file assigns its JSON to. */
    readonly variable?: string;
    /** A table's header. */
    readonly columns?: string[];
  };
  tweet(message: StreamMessage, origin?: Origin): void;
  /** A record inside this one, in any format. */
  record(record: unknown): void;
  notice(notice: Notice): void;
  unknown(record: JsonObject): void;
  problem(reason: string): void;
}
