/** A recording as the stream would send it. No JSON is written anew, so big numbers keep their digits. */
export function replayBytes(file: Buffer): Buffer {
  // Latin-1 maps each byte to one character and back.
  const text = file.toString('latin1').replace(/^\xef\xbb\xbf/, '');
  const lines = isOneValue(text) ? [text.replace(/[\r\n][ \t]*/g, '')] : text.split(/\r?\n/);
  if (lines.at(-1) === '') lines.pop();
  return Buffer.from(lines.map((line) => `${line}\r\n`).join(''), 'latin1');
}

function isOneValue(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
