import type { XSettings } from './settings.ts';

export type Query = Record<string, string | number>;

/** The query parameters that ask for the configured fields, under X's "tweet" names. */
export function fieldQuery({ expansions, ...objects }: XSettings['fields']): Query {
  const lists = Object.entries(objects).map(([name, list]) => [`${name}.fields`, list] as const);
  return Object.fromEntries(
    [...lists, ['expansions', expansions] as const]
      .filter(([, list]) => list.length > 0)
      .map(([name, list]) => [name, list.join(',')]),
  );
}

/** The same query under the "post" names of recent search, which has no nested expansions. */
export function inPostSpelling(query: Query): Query {
  const respell = (name: string): string =>
    name.replace(/^referenced_tweets\..*/, 'referenced_tweets').replace('tweet', 'post');
  return Object.fromEntries(
    Object.entries(query).map(([name, list]) => [
      respell(name),
      [...new Set(String(list).split(',').map(respell))].join(','),
    ]),
  );
}
