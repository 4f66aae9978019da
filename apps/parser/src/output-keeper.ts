/** An id costs Redis about 90 bytes, and two windows of them are kept. */
const BYTES_PER_TWEET = 2 * 90;
const SHARE_OF_REDIS = 0.25;

interface KeeperPorts {
  /** Tells Redis our outputs. It drops those that nobody has declared for `retireAfterMs`. */
  declare(retireAfterMs?: number): Promise<void>;
  /** In bytes, and 0 when it is not known. */
  memoryLimit(): Promise<number>;
}

/** Keeps Redis told which outputs there are, and works out how many tweets each may remember. */
export class OutputKeeper {
  repeatWindow: number;
  private inTouchSince = performance.now();

  constructor(
    private readonly outputs: number,
    private readonly settings: { repeatWindow: number; retireOutputsAfter: number },
    private readonly ports: KeeperPorts,
  ) {
    this.repeatWindow = settings.repeatWindow;
  }

  declare(): Promise<void> {
    return this.ports.declare();
  }

  async tend(): Promise<void> {
    const { repeatWindow, retireOutputsAfter } = this.settings;
    // After an outage every output looks abandoned, until the other parsers have had their say.
    const mayRetire = performance.now() - this.inTouchSince > retireOutputsAfter;
    await this.ports.declare(mayRetire ? retireOutputsAfter : 0).catch((error: unknown) => {
      this.inTouchSince = performance.now();
      throw error;
    });
    // Remembered ids would otherwise fill a small Redis for good.
    const bytes = SHARE_OF_REDIS * ((await this.ports.memoryLimit()) || Infinity);
    this.repeatWindow = Math.min(repeatWindow, Math.ceil(bytes / BYTES_PER_TWEET / this.outputs));
  }
}
