/** An id costs Redis about 90 bytes, and two windows of them are kept. */
const BYTES_PER_TWEET = 2 * 90;
const SHARE_OF_REDIS = 0.25;

/** Shrinks the window for a small Redis, which remembered ids would otherwise fill for good. */
export function affordableWindow(wanted: number, limitBytes: number, outputs: number): number {
  if (limitBytes === 0) return wanted;
  return Math.min(wanted, Math.ceil((limitBytes * SHARE_OF_REDIS) / BYTES_PER_TWEET / outputs));
}
