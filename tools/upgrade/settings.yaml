# Every setting of format version 1. make-fixture.js sets the budget to what it has spent.
rules:
  - { tag: fashion, hashtags: [fashion] }
  - { tag: reading, domains: [example.org], keywords: [preprint], filter: 'lang:en' }
  - { tag: replies, raw: 'to:example is:reply' }
  - { preset: publishers, tag: papers, filter: '-is:retweet' }
fields:
  tweet: [created_at, author_id, entities, lang, referenced_tweets]
  user: [name, username]
  media: [url]
  place: [country]
  poll: [options]
  expansions: [author_id]
outputs:
  events:
    format: amba-event
    kafka: { topic: upgrade-from-1, partitions: 2, compression: gzip }
  table:
    tags: [fashion]
    format: csv
    fields: [id, lang, author_username]
    delimiter: ';'
    file: out/table.csv
  archive:
    format: raw
    file: { path: out/archive.jsonl, gzip: true, rotateSize: 10MB, rotateEvery: 1d, retention: 90d }
  own:
    module: own.mjs
    file: out/own.txt
budget: { daily: 100000, monthly: 100000 }
gaps: { autoFill: true, autoFillLength: 2h, autoFillTweets: 1000, overlap: 1s }
x:
  silenceLimit: 40s
  backfill: false
  gzip: true
  ruleLength: 1000
  ruleCount: 500
  searchLength: 500
  timeScale: 1
fetcher: { queueSize: 8MB }
parser: { repeatWindow: 1000, retireOutputsAfter: 20m }
redis: { timeout: 4s, localMemory: 128MB }
kafka: { timeout: 10s }
monitor:
  checkEvery: 300ms
  stallAfter: 10s
  killAfter: 3s
  noProgressAfter: 30s
  quietAfter: 30m
  maxRestarts: 4
  restartWindow: 5m
  slowRestartEvery: 2m
  forgetAfter: 2h
  outageAfter: 1s
  disconnectedAfter: 1m
  backlogAfter: 20m
  memoryPercent: 70
  usagePercents: [50, 90]
  recoveredAfter: 500ms
  remindAfter: [2h, 1d]
