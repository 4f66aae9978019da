import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { addAbortSignal } from 'node:stream';
import { grouped, UserError } from '@amba/common';
import { CHUNK_BYTES, counted, gunzip, peek, toUtf8, type Chunks } from './bytes.ts';
import { bunzip2 } from './bzip2.ts';
import { filesInFolder, tarMembers, zipMembers } from './containers.ts';

/** A file's text as UTF-8, or why it or its container cannot be read. */
export type ArchiveFile = { readonly name: string } & ({ bytes: Chunks } | { error: unknown });

/** Tweets pack to about a tenth. Only a file made to exhaust its reader comes near this. */
const MAX_EXPANSION = 1000;
const FREE_EXPANSION_BYTES = 256 * 1024 * 1024;
const MAX_LAYERS = 6;
const TAR_SIGNATURE = { at: 257, text: 'ustar' };

/** What people bring that we do not read, by how its bytes begin in hexadecimal. */
const REFUSED: [signature: RegExp, advice: string][] = [
  [/^fd377a58/, 'compressed with xz: pipe it in with "xz -dc"'],
  [/^28b52ffd/, 'compressed with zstd: pipe it in with "zstd -dc"'],
  [/^(377abcaf|52617221)/, 'a 7z or RAR file: unpack it, and give its folder'],
  [/^(fffe0000|0000feff)/, 'UTF-32: save it as UTF-8'],
  [/^([0-7][^0]00[0-7].00|00[0-7][^0]00[0-7].)/, 'UTF-16 without a BOM: save it as UTF-8'],
];

/** Each file at a path, through folders and containers. `-` is standard input. Never throws. */
export async function* filesAt(
  path: string,
  progress: (bytes: number) => void,
  signal: AbortSignal,
): AsyncIterable<ArchiveFile> {
  try {
    const isFolder = path !== '-' && (await stat(path)).isDirectory();
    for (const file of isFolder ? await filesInFolder(path) : [path]) {
      if (!signal.aborted) yield* new PackedFile(file, progress, signal).files();
    }
  } catch (error) {
    yield { name: path, error };
  }
}

/** One file on disk, or standard input, with the limit on what may be unpacked from it. */
class PackedFile {
  private allowedBytes = FREE_EXPANSION_BYTES;
  private seekable = false;

  constructor(
    private readonly path: string,
    private readonly progress: (bytes: number) => void,
    private readonly signal: AbortSignal,
  ) {}

  async *files(): AsyncIterable<ArchiveFile> {
    const { path } = this;
    const stats = path === '-' ? undefined : await stat(path).catch(() => undefined);
    this.seekable = stats?.isFile() ?? false;
    this.allowedBytes += MAX_EXPANSION * (stats?.size ?? 0);
    const input =
      path === '-' ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_BYTES });
    const bytes = counted(addAbortSignal(this.signal, input), (count) => {
      if (!this.seekable) this.allowedBytes += MAX_EXPANSION * count;
      this.progress(count);
    });
    try {
      yield* this.unpack(path === '-' ? 'stdin' : path, bytes, 0);
    } finally {
      input.destroy();
    }
  }

  private async *unpack(name: string, source: Chunks, layer: number): AsyncIterable<ArchiveFile> {
    try {
      if (layer > MAX_LAYERS) throw new UserError(`this is packed over ${MAX_LAYERS} layers deep`);
      const [head, bytes] = await peek(layer > 0 ? this.limited(source) : source, showsItsKind);
      const signature = head.toString('hex', 0, 4);
      const refusal = REFUSED.find(([pattern]) => pattern.test(signature));
      const isTar = head.indexOf(TAR_SIGNATURE.text, TAR_SIGNATURE.at) === TAR_SIGNATURE.at;

      if (signature.startsWith('1f8b')) yield* this.unpack(name, gunzip(bytes), layer + 1);
      else if (signature.startsWith('425a683')) yield* this.unpack(name, bunzip2(bytes), layer + 1);
      else if (signature === '504b0304' || (isTar && head.includes(0))) {
        const onDisk = layer === 0 && this.seekable;
        const members = isTar ? tarMembers(bytes) : zipMembers(onDisk ? this.path : bytes);
        for await (const member of members) {
          yield* this.unpack(`${name}/${member.path}`, member.bytes, layer + 1);
          if (this.signal.aborted || this.allowedBytes < 0) return;
          if (onDisk) this.progress(member.packedBytes ?? 0);
        }
      } else if (refusal) throw new UserError(`this is ${refusal[1]}`);
      else if (signature.startsWith('fffe')) yield { name, bytes: toUtf8(bytes, 'utf-16le') };
      else if (signature.startsWith('feff')) yield { name, bytes: toUtf8(bytes, 'utf-16be') };
      else yield { name, bytes };
    } catch (error) {
      yield { name, error };
    }
  }

  private limited(source: Chunks): Chunks {
    return counted(source, (count) => {
      this.signal.throwIfAborted();
      if ((this.allowedBytes -= count) >= 0) return;
      throw new UserError(`this unpacks to over ${grouped(MAX_EXPANSION)} times its size`);
    });
  }
}

/** JSON shows at once, so that a slow pipe of short lines is not kept waiting. */
function showsItsKind(head: Buffer): boolean {
  const { at, text } = TAR_SIGNATURE;
  return head.length >= at + text.length || /^\{"[^\0]{2}/.test(head.toString('latin1', 0, 4));
}
