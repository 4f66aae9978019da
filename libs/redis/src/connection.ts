import { describeError, SECOND, UserError } from '@amba/common';
import { Redis, type RedisOptions } from 'ioredis';

export type Argument = string | number | Buffer;

/** Redis could not be reached, or refused. The message names the cause. */
export class RedisError extends UserError {
  constructor(
    message: string,
    readonly kind: 'unreachable' | 'full' | 'refused',
  ) {
    super(message);
  }
}

export interface RedisSettings {
  redis: {
    url?: string;
    ca?: string;
    timeout: number;
    /** With these, the URL's host is the name under which they know the primary. */
    sentinels?: string[];
    sentinelPassword?: string;
  };
}

/**
 * Marks Lua source as a script that runs even when Redis is full, so that workers can still
 * report, deliver and free memory. It may use `now`, the time on Redis's clock.
 * Lua's JSON reader refuses half of a surrogate pair, which any user's text can hold, so scripts
 * get one that reads it as U+FFFD.
 */
export function lua(source: string): string {
  return `#!lua flags=allow-oom
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local cjson = setmetatable({decode = function(json)
  local readable, value = pcall(cjson.decode, json)
  if readable then return value end
  return cjson.decode((string.gsub(json, [[\\ud[89a-f]%x%x]], [[\\ufffd]])))
end}, {__index = cjson})
${source}`;
}

const WRITE = lua(`
for _, command in ipairs(cjson.decode(ARGV[1])) do redis.call(unpack(command)) end`);

const PROBE_MS = 500;
const PROTECTED_MODE =
  'it is in protected mode, in which it refuses other machines and containers until it has a ' +
  'password. Set one with "requirepass", and put it in REDIS_URL';

/** The error codes of a server that has stopped being the primary. */
const DEMOTED = /^(READONLY|UNBLOCKED|MASTERDOWN) /;

/**
 * From the monotonic clock to Redis's. A process talks to one Redis, so what one connection learns
 * holds for all.
 */
let clockOffsetMs = performance.timeOrigin;

/** One connection to Redis. Every call ends by a deadline, and none is repeated behind our back. */
export class Connection {
  private readonly client: Redis;
  private socketError: NodeJS.ErrnoException | undefined;

  /** `blockMs` is the longest that a command on this connection asks Redis to wait. */
  constructor({ redis }: RedisSettings, blockMs = 0) {
    const { url } = redis;
    if (!url) {
      throw new UserError(
        'REDIS_URL is not set, and no "amba-twitter up" or "demo" is running in this folder.',
      );
    }
    const tls = url.startsWith('rediss:') ? { ca: redis.ca } : undefined;
    this.client = new Redis(url, {
      protocol: 2,
      lazyConnect: true,
      enableReadyCheck: false,
      disableClientInfo: true,
      maxRetriesPerRequest: 0,
      autoResendUnfulfilledCommands: false,
      retryStrategy: (attempt) => Math.min(attempt * 50, 500),
      connectTimeout: redis.timeout,
      disconnectTimeout: 0,
      // The first replaces a socket that has gone silent; the second settles the call.
      socketTimeout: redis.timeout + blockMs,
      commandTimeout: redis.timeout + blockMs,
      // A new connection finds the new primary, by its name, a proxy or the sentinels.
      reconnectOnError: ({ message }) => DEMOTED.test(message),
      tls,
      ...(redis.sentinels && throughSentinels({ redis }, new URL(url).hostname, tls)),
    });
    this.client.on('error', (error) => (this.socketError = error));
    this.client.on('ready', () => (this.socketError = undefined));
  }

  async run<T>(command: (client: Redis) => Promise<T>): Promise<T> {
    try {
      return await command(this.client);
    } catch (error) {
      const { host, port, name } = this.client.options;
      const server = name ? `"${name}" of the sentinels` : `at ${host}:${port}`;
      const [kind, cause] = this.explain((await this.refusalAtConnect()) ?? error);
      throw new RedisError(`Redis ${server}: ${cause}`, kind);
    }
  }

  async script<T>(source: string, args: Argument[] = []): Promise<T> {
    return (await this.run((client) => client.call('EVAL', [source, 0, ...args]))) as T;
  }

  /** Small writes, made together, that must also work when Redis is full. */
  async write(...commands: (string | number)[][]): Promise<void> {
    await this.script(WRITE, [JSON.stringify(commands.map((command) => command.map(String)))]);
  }

  /** The time on Redis's clock, which all workers share, as of the last `setClock`. */
  readonly now = (): number => Math.round(performance.now() + clockOffsetMs);

  /** `askedAt` is when the request left, on the monotonic clock. A slow answer is out of date. */
  setClock(redisTime: number, askedAt: number): void {
    if (performance.now() - askedAt < SECOND) clockOffsetMs = redisTime - performance.now();
  }

  async syncClock(): Promise<void> {
    const askedAt = performance.now();
    this.setClock(await this.script<number>(lua('return now')), askedAt);
  }

  close(): void {
    this.client.disconnect();
  }

  /**
   * In protected mode Redis says why it refuses and hangs up, and our second write fails before we
   * have read that. A connection that writes only once gets to read it.
   */
  private async refusalAtConnect(): Promise<unknown> {
    if (this.socketError?.syscall !== 'write') return;
    const probe = this.client.duplicate({
      db: 0,
      connectTimeout: PROBE_MS,
      commandTimeout: PROBE_MS,
    });
    const reply = await probe
      .on('error', () => undefined)
      .ping()
      .catch((error: Error) => error);
    probe.disconnect();
    return reply instanceof Error && reply.message.startsWith('DENIED ') ? reply : undefined;
  }

  private explain(error: unknown): [RedisError['kind'], cause: string] {
    const { name, previousErrors } = error as { name: string; previousErrors?: Error[] };
    if (name === 'ReplyError') {
      const reply = describeError(previousErrors?.[0] ?? error);
      // Older servers cannot read the first line of our scripts.
      if (reply.includes("near '#'")) return ['refused', 'version 7.0 or later is needed'];
      if (DEMOTED.test(reply)) return ['unreachable', `it is not the primary (${reply})`];
      if (reply.startsWith('DENIED ')) return ['refused', PROTECTED_MODE];
      // A reply begins with Redis's error code.
      return [reply.startsWith('OOM ') ? 'full' : 'refused', reply];
    }
    // ioredis words a lost connection as a retry limit; the socket knows the real cause.
    const lost = name === 'MaxRetriesPerRequestError' && 'the connection was lost';
    return ['unreachable', describeError(this.socketError ?? (lost || error))];
  }
}

function throughSentinels(
  { redis }: RedisSettings,
  name: string,
  tls: RedisOptions['sentinelTLS'],
): RedisOptions {
  const addresses = (redis.sentinels ?? []).map((address) => new URL(`redis://${address}`));
  return {
    name,
    sentinels: addresses.map(({ hostname, port }) => ({
      host: hostname.replace(/[[\]]/g, ''),
      port: Number(port),
    })),
    sentinelPassword: redis.sentinelPassword,
    sentinelCommandTimeout: redis.timeout,
    sentinelTLS: tls,
    enableTLSForSentinelMode: tls !== undefined,
    // An old primary that is cut off from the sentinels goes on taking writes, which it later drops.
    failoverDetector: true,
  };
}

/** For commands: opens a connection, uses it and closes it. */
export async function withRedis<T>(
  config: RedisSettings,
  use: (redis: Connection) => Promise<T>,
): Promise<T> {
  const redis = new Connection(config);
  try {
    return await use(redis);
  } finally {
    redis.close();
  }
}
