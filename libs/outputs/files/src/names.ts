import { basename, dirname, join } from 'node:path';

const STAMP = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d\.\d{3})Z(?:\.\d+)?$/;

/** The names of one output's files. Each writer has a number, and number 1 has the user's own path. */
export class FileNames {
  readonly folder: string;
  readonly name: string;
  private readonly stem: string;
  private readonly extension: string;

  constructor(path: string) {
    this.folder = dirname(path);
    this.name = basename(path);
    this.stem = this.name.replace(/(?<=.)(\.[^.]+\.gz|\.[^.]+)$/, '');
    this.extension = this.name.slice(this.stem.length);
  }

  /** fashion.txt, fashion.2.txt */
  live(number: number): string {
    return this.numbered(this.stem, number);
  }

  /** .fashion.txt.lock, .fashion.2.txt.lock */
  lock(number: number): string {
    return join(this.folder, `.${basename(this.live(number))}.lock`);
  }

  /** The stamp comes before the number, so names sort by time and never look like another output's. */
  rotated(number: number, at: number): string {
    const stamp = new Date(at).toISOString().replace(/[-:]/g, '');
    return this.numbered(`${this.stem}.${stamp}`, number);
  }

  /** When the file of this name was rotated; nothing if it is not a rotated file of this output. */
  rotatedAt(name: string): number | undefined {
    if (!name.startsWith(`${this.stem}.`) || !name.endsWith(this.extension)) return undefined;
    const stamp = name.slice(this.stem.length + 1, name.length - this.extension.length);
    return STAMP.test(stamp) ? Date.parse(stamp.replace(STAMP, '$1-$2-$3T$4:$5:$6Z')) : undefined;
  }

  /** Whether one of the output's files, live or rotated, can have this name. */
  includes(name: string): boolean {
    const number = Number(name.slice(this.stem.length + 1, name.length - this.extension.length));
    const isLive = name === this.name || name === basename(this.live(number));
    return isLive || this.rotatedAt(name) !== undefined;
  }

  private numbered(stem: string, number: number): string {
    return join(this.folder, `${stem}${number === 1 ? '' : `.${number}`}${this.extension}`);
  }
}
