import { stat } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { hasLineBreak } from '@amba/common';
import { oneLine } from '@amba/formats';
import type { Tweet } from '@amba/tweets';

/** A user's function, with what it exports and returns checked. It gives nothing for a skip. */
export async function importFunction(path: string): Promise<(tweet: Tweet) => string | undefined> {
  // Node's own error for a missing file would name our program as its importer.
  await stat(path);
  const module = (await import(pathToFileURL(path).href)) as { default?: { default?: unknown } };
  // A default export that was compiled to CommonJS is wrapped once more.
  const exported = module.default?.default ?? module.default;
  if (typeof exported !== 'function') {
    throw new Error('it must have a function as its default export');
  }
  if (exported.constructor.name === 'AsyncFunction') {
    throw new Error('its function must not be async');
  }
  return (tweet) => toRecord((exported as (tweet: Tweet) => unknown)(tweet), path);
}

function toRecord(result: unknown, path: string): string | undefined {
  const refuse = (what: string): never => {
    throw new Error(
      `The module ${path} returned ${what}. It must return one line of text, a plain object or nothing.`,
    );
  };
  if (result === undefined || result === null) return undefined;
  if (typeof result === 'string') {
    return hasLineBreak(result) ? refuse('text with a line break') : result;
  }
  if (typeof result !== 'object') return refuse(`a ${typeof result}`);
  if (typeof (result as Partial<PromiseLike<unknown>>).then === 'function') {
    // Its rejection would be a second failure of the same tweet.
    Promise.resolve(result).catch(() => undefined);
    return refuse('a promise');
  }
  // JSON would show a Map or a Set as {}, and lose the tweet in silence.
  if (Symbol.iterator in result && !Array.isArray(result)) {
    return refuse(`a ${result.constructor.name || 'generator'}`);
  }
  return oneLine(JSON.stringify(result));
}
