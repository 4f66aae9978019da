// Some exports spread a tweet over several files. Names only decide the order of reading.

const TWEETS_OF_ACCOUNT = /(?<=^|[\\/])(community-)?tweets?(-part\d+)?\.js(on)?$/;
const ACCOUNT_FILES = ['manifest.js', 'account.js', 'note-tweet.js', 'note-tweet-part1.js'];
const TWEETS_OF_PAGE = /(?<=^|[\\/])data_(?=\d+\.json(\.gz)?$)/;
const USERS_OF_PAGE = /(^|[\\/])users_\d+\.json(\.gz)?$/;

/** The files that would hold the authors, originals or long texts of this file's tweets. */
export function companionsOf(path: string): string[] {
  if (TWEETS_OF_PAGE.test(path)) return [path.replace(TWEETS_OF_PAGE, 'users_')];
  if (!TWEETS_OF_ACCOUNT.test(path)) return [];
  return ACCOUNT_FILES.map((name) => path.replace(TWEETS_OF_ACCOUNT, name));
}

/** Whether the file may have to be read before or after another. */
export function hasPlaceInOrder(path: string): boolean {
  return USERS_OF_PAGE.test(path) || companionsOf(path).length > 0;
}

/** The paths in their order, except that each comes just after those of its companions that exist. */
export function readingOrder(paths: string[], exists: (path: string) => boolean): string[] {
  const companions = new Set(paths.flatMap(companionsOf));
  const unread = new Set(companions);
  return paths
    .filter((path) => !companions.has(path))
    .flatMap((path) => [
      ...companionsOf(path).filter((companion) => unread.delete(companion) && exists(companion)),
      path,
    ]);
}
