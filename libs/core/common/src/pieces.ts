/** Text to be written, possibly in pieces, so that bytes which are at hand need not be joined first. */
export type Pieces = string | Buffer | readonly (string | Buffer)[];

const LF = 0x0a;
/** The most bytes of UTF-8 that one unit of a JavaScript string can become. */
const BYTES_PER_UNIT = 3;

/** No less than `writePieces` needs. Counting exactly would cost a pass over the text. */
export function roomFor(pieces: Pieces): number {
  if (typeof pieces === 'string') return pieces.length * BYTES_PER_UNIT;
  if (Buffer.isBuffer(pieces)) return pieces.length;
  return pieces.reduce((sum, piece) => sum + roomFor(piece), 0);
}

/** Returns the offset after the last byte written. */
export function writePieces(pieces: Pieces, target: Buffer, at: number): number {
  if (typeof pieces === 'string') return at + target.write(pieces, at);
  if (!Buffer.isBuffer(pieces)) {
    return pieces.reduce((end, piece) => writePieces(piece, target, end), at);
  }
  target.set(pieces, at);
  return at + pieces.length;
}

export function joinPieces(pieces: Pieces): Buffer {
  const target = Buffer.allocUnsafe(roomFor(pieces));
  return target.subarray(0, writePieces(pieces, target, 0));
}

/** Joins records into lines. Its memory is reused, as fresh buffers drive V8 into full collections. */
export class LinePacker {
  private memory = Buffer.alloc(0);

  /** Valid until the next call. */
  pack(records: readonly Pieces[]): Buffer {
    const room = records.reduce((sum, record) => sum + roomFor(record) + 1, 0);
    if (this.memory.length < room) this.memory = Buffer.allocUnsafeSlow(room);
    let end = 0;
    for (const record of records)
      end = this.memory.writeUInt8(LF, writePieces(record, this.memory, end));
    return this.memory.subarray(0, end);
  }
}
