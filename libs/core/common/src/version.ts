// eslint-disable-next-line @nx/enforce-module-boundaries -- the one place that states the version
import manifest from '../../../../package.json' with { type: 'json' };

export const VERSION = manifest.version;
