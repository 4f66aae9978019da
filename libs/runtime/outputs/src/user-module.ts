import { stat } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { describeError, hasLineBreak, UserError } from '@amba/common';
import { formatOf, oneLine, type Format } from '@amba/formats';
import type { Tweet } from '@amba/tweets';

export async function loadUserModule(path: string): Promise<Format> {
  const exported = await importDefault(path).catch((cause: unknown) => {
    throw new UserError(`Cannot load the module ${path}: ${describeError(cause)}`, { cause });
  });
  if (typeof exported !== 'function') {
    throw new UserError(`The module ${path} must have a function as its default export.`);
  }
  if (exported.constructor.name === 'AsyncFunction') {
    throw new UserError(`The function in ${path} must not be async.`);
  }
  return formatOf(({ tweet }) => toRecord((exported as (tweet: Tweet) => unknown)(tweet), path));
}

async function importDefault(path: string): Promise<unknown> {
  // Node remembers a failed import by its URL. With the time in it, a mended file is read anew.
  const url = `${pathToFileURL(path).href}?changed=${Math.trunc((await stat(path)).ctimeMs)}`;
  const module = (await import(/* @vite-ignore */ url)) as { default?: { default?: unknown } };
  // A default export that was compiled to CommonJS is wrapped once more.
  return module.default?.default ?? module.default;
}

function toRecord(result: unknown, path: string): string | undefined {
  const refuse = (what: string): never => {
    throw new UserError(
      `The module ${path} returned ${what}. It must return one line of text, a plain object or nothing.`,
    );
  };
  if (result === undefined || result === null) return undefined;
  if (typeof result === 'string') {
    return hasLineBreak(result) ? refuse('text with a line break') : result;
  }
  if (typeof result !== 'object') return refuse(`a ${typeof result}`);
  if (typeof (result as Partial<PromiseLike<unknown>>).then === 'function') {
    // Left alone, its rejection would end the process and with it every other output.
    Promise.resolve(result).catch(() => undefined);
    return refuse('a promise');
  }
  // JSON would show a Map or a Set as {}, and lose the tweet in silence.
  if (Symbol.iterator in result && !Array.isArray(result)) {
    return refuse(`a ${result.constructor.name || 'generator'}`);
  }
  return oneLine(JSON.stringify(result));
}
