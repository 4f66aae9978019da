import modules from 'node:module';
import { fileURLToPath } from 'node:url';

const EVENTS = 'amba-twitter/events';

type Resolve<Result> = (specifier: string, ...rest: unknown[]) => Result;
interface Loader {
  registerHooks?(hooks: {
    resolve(specifier: string, context: unknown, next: Resolve<unknown>): unknown;
  }): void;
  _resolveFilename: Resolve<string>;
}

/** Lets a module import our helpers wherever it lies. A copy that is installed beside it wins. */
export function offerEvents(url: URL): void {
  const orOurs = <T>(specifier: string, resolve: () => T, ours: T): T => {
    try {
      return resolve();
    } catch (error) {
      if (specifier !== EVENTS) throw error;
      return ours;
    }
  };
  const loader = modules as unknown as Loader;
  const ours = { url: url.href, shortCircuit: true };
  if (loader.registerHooks) {
    return loader.registerHooks({
      resolve: (specifier, context, next) =>
        orOurs(specifier, () => next(specifier, context), ours),
    });
  }
  // Before Node 22.15 a hook runs on a thread of its own, and does not see require().
  const hook = `export const resolve = (specifier, context, next) =>
    next(specifier, context).catch((error) => {
      if (specifier !== '${EVENTS}') throw error;
      return ${JSON.stringify(ours)};
    });`;
  modules.register(`data:text/javascript,${encodeURIComponent(hook)}`);
  const resolveFilename = loader._resolveFilename.bind(loader);
  loader._resolveFilename = (specifier, ...rest) =>
    orOurs(specifier, () => resolveFilename(specifier, ...rest), fileURLToPath(url));
}
