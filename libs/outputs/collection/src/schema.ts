import { DICTIONARY } from './compression.ts';

/** "amba" in ASCII, which tells a collection from other SQLite files. */
export const APPLICATION_ID = 0x616d6261;

/**
 * Step N makes version N + 1 of the schema, which docs/collection.md describes. A released step
 * never changes. It keeps to what old versions of SQLite read, such as that of a user's Python.
 */
export const MIGRATIONS = [
  `
CREATE TABLE tweets (
  position INTEGER PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  source TEXT NOT NULL,
  origin TEXT NOT NULL,
  created_at TEXT NOT NULL,
  received_at TEXT NOT NULL,
  author_id TEXT,
  username TEXT,
  text TEXT NOT NULL,
  lang TEXT NOT NULL,
  kind TEXT NOT NULL,
  tags TEXT NOT NULL,
  links TEXT NOT NULL,
  hashtags TEXT NOT NULL
);
CREATE INDEX tweets_by_created_at ON tweets (created_at);
CREATE INDEX tweets_by_received_at ON tweets (received_at);

CREATE TABLE lines (
  position INTEGER PRIMARY KEY,
  queued_at INTEGER NOT NULL,
  size INTEGER NOT NULL,
  line BLOB NOT NULL
);

CREATE TABLE dictionary (bytes BLOB NOT NULL);
INSERT INTO dictionary VALUES (x'${DICTIONARY.toString('hex')}');

CREATE TABLE matches (
  position INTEGER NOT NULL,
  tag TEXT NOT NULL,
  rule_id TEXT NOT NULL,
  PRIMARY KEY (position, tag, rule_id)
) WITHOUT ROWID;

CREATE TABLE embedded (
  id TEXT NOT NULL,
  position INTEGER NOT NULL,
  PRIMARY KEY (id, position)
) WITHOUT ROWID;

CREATE VIRTUAL TABLE search USING fts5 (
  text, tags, lang, content = '',
  tokenize = "unicode61 remove_diacritics 2 categories 'L* N* Co M* So' tokenchars '#@'"
);
INSERT INTO search (search, rank) VALUES ('usermerge', 2);

CREATE TABLE other_lines (
  received_at TEXT NOT NULL,
  digest TEXT NOT NULL,
  origin TEXT NOT NULL,
  kind TEXT NOT NULL,
  line BLOB NOT NULL,
  UNIQUE (received_at, digest)
);

CREATE TABLE deletions (
  id TEXT PRIMARY KEY,
  source TEXT NOT NULL,
  reason TEXT NOT NULL,
  deleted_at TEXT,
  noticed_at TEXT NOT NULL,
  published_to TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;
CREATE INDEX deletions_by_published_to ON deletions (published_to);

CREATE TABLE deletion_checks (
  started_at TEXT NOT NULL,
  finished_at TEXT,
  json TEXT NOT NULL,
  question BLOB
);

CREATE TABLE rules (
  source TEXT NOT NULL,
  id TEXT NOT NULL,
  tag TEXT,
  value TEXT NOT NULL,
  start_at TEXT NOT NULL,
  end_at TEXT,
  PRIMARY KEY (source, id, start_at)
);

CREATE TABLE coverage (
  source TEXT NOT NULL,
  redis_created_at TEXT NOT NULL,
  start_at TEXT NOT NULL,
  end_at TEXT NOT NULL,
  PRIMARY KEY (source, redis_created_at)
);

CREATE TABLE gaps (
  source TEXT NOT NULL,
  id INTEGER NOT NULL,
  start_at TEXT NOT NULL,
  end_at TEXT NOT NULL,
  cause TEXT NOT NULL,
  found INTEGER NOT NULL,
  json TEXT NOT NULL,
  PRIMARY KEY (source, start_at, id)
);

CREATE TABLE expired (tweets INTEGER NOT NULL, last_received_at TEXT NOT NULL);
INSERT INTO expired VALUES (0, '');

CREATE TABLE versions (
  version TEXT PRIMARY KEY,
  first_used_at TEXT NOT NULL
);`,
];

/** Times are stored as ISO 8601 text in UTC, which sorts and which every reader understands. */
export const storedTime = (at: number): string => new Date(at).toISOString();
