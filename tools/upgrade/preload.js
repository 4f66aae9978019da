// make-fixture.js loads this into each process of the released version.
import { open } from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import os from 'node:os';
import process from 'node:process';

// Workers write their host's name to Redis, and the fixture must not name a real one.
os.hostname = () => 'collector';
syncBuiltinESMExports();

// Stops each append to an output file half way, so that a kill finds it unfinished.
if (process.env.STALL_APPENDS) {
  const handle = await open(import.meta.filename);
  const prototype = Object.getPrototypeOf(handle);
  const { write } = prototype;
  await handle.close();
  prototype.write = async function (bytes, offset, length, position) {
    // Only lock files are written at a position.
    if (typeof position === 'number') return write.call(this, bytes, offset, length, position);
    await write.call(this, bytes, offset, length >> 1);
    return new Promise(() => {});
  };
}
