import { UserError } from '@amba/common';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { packRules, ruleDefinitionsSchema, trackedTerms } from './index.ts';

const limits = { ruleLength: 1024, ruleCount: 1000 };
const values = (definitions) => packRules(definitions, limits).map((rule) => rule.value);

describe('rule definitions', () => {
  it.each([
    [`hashtags: ['#fashion', style, '＃研究']`, '#fashion OR #style OR #研究'],
    [`hashtags: '#a #b, c'`, '#a OR #b OR #c'],
    [`hashtags: [Fashion, '#fashion']`, '#fashion'],
    ['domains: https://www.Example.org/path/', 'url:"example.org/path"'],
    [`domains: ['*.example.org', www.org]`, 'url:"example.org" OR url:"www.org"'],
    [`domains: ['example.org/watch?v=1#top']`, 'url:"example.org/watch?v=1"'],
    ['keywords: 2024', '2024'],
    [`keywords: ['"open access"', “peer  review”]`, '"open access" OR "peer review"'],
    ['keywords: cats, "salt, pepper", 1,000 genomes', 'cats OR "salt, pepper" OR "1,000 genomes"'],
    [`keywords: [OR, and, -cat, 'from:x', '@y']`, '"OR" OR "and" OR "-cat" OR "from:x" OR "@y"'],
    [`keywords: ['a" OR "b\\']`, '"a OR b"'],
    ['keywords: [a, b]\nfilter: -is:retweet lang:en', '(a OR b) -is:retweet lang:en'],
    ['keywords: a\nfilter: lang:en OR lang:de', 'a (lang:en OR lang:de)'],
    ['raw: |\n  from:a\n  OR from:b\n', 'from:a OR from:b'],
  ])('reads %j', (yaml, value) => {
    expect(values(ruleDefinitionsSchema.parse([parse(`tag: t\n${yaml}`)]))).toEqual([value]);
  });

  it.each([
    ['tag: t\nhashtags: #fashion', /quote it/],
    ['tag: t\nhashtags:\n  - style\n  - #fashion', /quote it/],
    ['tag: t\nraw: #fashion', /quote it/],
    ['tag: t\nhashtags: fashion week', /"fashion week" is not a hashtag/],
    ['tag: t\nkeywords: [1.10]', /put it in quotes/],
    ['tag: t\nkeywords: ["?!"]', /would match nothing/],
    ['tag: t\ndomains: [nature]', /"nature" is not a domain/],
    [`tag: t\ndomains: ['a.org/" OR b']`, /is not a domain/],
    ['tag: t\nkeywords: a\nfilter: b) OR (c', /"\)" has no "\("/],
    ['tag: t\nraw: a AND b', /a space means/],
    ['tag: t\nraw: a\nfilter: b', /into the rule itself/],
    ['tag: t\nkeywords: []', /exactly one of/],
    ['preset: publishers\nkeywords: a', /exactly one of/],
    ['preset: news', /publishers/],
    ['keywords: a', /needs a tag/],
    ['tag: t\nhashtag: a', /hashtag/],
    ['publishers', /must be like/],
  ])('refuses %j', (yaml, message) => {
    expect(ruleDefinitionsSchema.safeParse([parse(yaml)]).error?.issues[0]?.message).toMatch(
      message,
    );
  });

  it('tracks hashtags and keywords from the command line', () => {
    expect(packRules(trackedTerms(['#fashion, haute couture', 'silk']), limits)).toEqual([
      { value: '#fashion OR "haute couture" OR silk', tag: 'amba-twitter:track' },
    ]);
    expect(trackedTerms([])).toEqual([]);
    expect(() => trackedTerms([''])).toThrow(UserError);
    expect(() => trackedTerms(['#a-b'])).toThrow(/"#a-b" is not a hashtag/);
  });
});

it.each(['צ׳יפס', 'תנ״ך', 'בית־ספר', 'བོད་ཡིག', 'おはよ〜', 'おはよ～', 'ｺｰﾋｰ･ﾌﾞﾚｲｸ', 'col·lecció'])(
  'takes the hashtag %s, as X does',
  (tag) => {
    expect(trackedTerms([`#${tag}`])).toMatchObject([{ hashtags: [tag] }]);
  },
);
