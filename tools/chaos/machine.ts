import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compilePreload, tempDir, volatileDisk } from '@amba/testing';

/** Makes our own processes, and no others, believe in another clock and in a disk that fails. */
export class Machine {
  readonly disk = volatileDisk();
  /** For the environment of a process that is to see this machine's clock and log. */
  readonly variables: { LD_PRELOAD: string; AMBA_TEST_MACHINE: string };
  private readonly state = new Int32Array(2);

  constructor() {
    const state = join(tempDir(), 'state');
    writeFileSync(state, this.state);
    this.variables = {
      LD_PRELOAD: compilePreload('tools/chaos/machine.c'),
      AMBA_TEST_MACHINE: state,
    };
  }

  /** The monotonic clock does not step. */
  setClock(secondsAhead: number): void {
    this.set(0, secondsAhead);
  }

  /** While it is full, a write to standard error fails with ENOSPC. */
  setLogFull(full: boolean): void {
    this.set(1, Number(full));
  }

  private set(field: number, value: number): void {
    this.state[field] = value;
    // In place, since the processes have the file mapped.
    writeFileSync(this.variables.AMBA_TEST_MACHINE, this.state, { flag: 'r+' });
  }
}
