import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir, workspaceRoot } from './folders.ts';

/** What becomes of bytes that were written and not synced. File systems do one or the other. */
export type LostWrites = 'dropped' | 'zeros';

export interface VolatileDisk {
  /** For the environment of every process that writes to the folders that will be cut. */
  readonly variables: Record<string, string>;
  /** Takes from each file in a folder what was not synced. Its writers must be dead. */
  readonly cut: (folder: string, lostWrites?: LostWrites) => void;
}

let library: string | undefined;

/**
 * Emulates a power cut for our own processes, on a disk that writes nothing until it is made to.
 * It is true to files that are only appended to. New names, renames and deletions always last.
 */
export function volatileDisk(): VolatileDisk {
  library ??= compilePreload('libs/testing/src/volatile-disk.c');
  const notes = tempDir();

  function cutFile(file: string, lostWrites: LostWrites): void {
    const stats = statSync(file, { bigint: true });
    const note = join(notes, `${stats.ino}-${stats.birthtimeNs}`);
    const size = Number(stats.size);
    const synced = existsSync(note) ? Number(readFileSync(note, 'utf8')) : 0;
    if (synced >= size) return;
    truncateSync(file, synced);
    if (lostWrites === 'zeros') truncateSync(file, size);
  }

  return {
    variables: { LD_PRELOAD: library, AMBA_TEST_SYNC_NOTES: notes },
    cut(folder, lostWrites = 'dropped') {
      for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
        if (entry.isFile()) cutFile(join(entry.parentPath, entry.name), lostWrites);
      }
    },
  };
}

/** Builds a C file of this checkout into a library for LD_PRELOAD, and gives its path. */
export function compilePreload(source: string): string {
  const output = join(tempDir(), 'preload.so');
  execFileSync('cc', [
    '-shared',
    '-fPIC',
    '-O',
    '-o',
    output,
    join(workspaceRoot(), source),
    '-ldl',
  ]);
  return output;
}

/** Merges environments, each of which may preload a library of its own. */
export function preloading(...environments: (NodeJS.ProcessEnv | undefined)[]): NodeJS.ProcessEnv {
  const libraries = environments.flatMap((variables) => variables?.LD_PRELOAD ?? []);
  const merged = Object.assign({}, ...environments) as NodeJS.ProcessEnv;
  return libraries.length > 0 ? { ...merged, LD_PRELOAD: libraries.join(' ') } : merged;
}
