import { EventEmitter } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { isatty } from 'node:tty';
import type { Control } from '@amba/supervisor';
import { stopSignal } from './terminal.ts';

/** A shell that ends sends HUP to its jobs just before it lets go of the terminal. */
const LET_GO_MS = 250;

/** For `up` and `run`. HUP asks for a reload, unless it says that their terminal has closed. */
export function controlBySignals(): Control {
  const reloads: Control['reloads'] = new EventEmitter();
  // Under nohup or systemd there is none to lose.
  const hadTerminal = [0, 1, 2].some(isatty) && hasTerminal();
  const signal = stopSignal((stop) => {
    setTimeout(() => (hadTerminal && !hasTerminal() ? stop() : reloads.emit('reload')), LET_GO_MS);
  });
  return { signal, reloads };
}

function hasTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}
