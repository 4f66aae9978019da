// kafkajs publishes no types for these two files. Only what broker.ts uses is declared.

declare module 'kafkajs/src/protocol/requests/index.js' {
  /** One request, and the way to read its answer. `parse` throws the answer's first error code. */
  export interface Exchange {
    request: { apiKey: number; apiVersion: number; encode(): Promise<{ buffer: Buffer }> };
    response: { decode(bytes: Buffer): Promise<object>; parse(answer: object): Promise<object> };
  }
  export type Versions = Record<number, { maxVersion: number }>;
  const protocol: {
    requests: Record<string, object>;
    lookup(versions: Versions): (apiKey: number, api?: object) => (fields: object) => Exchange;
  };
  export default protocol;
}

declare module 'kafkajs/src/broker/saslAuthenticator/index.js' {
  export default class Authenticator {
    constructor(connection: object, logger: object, versions: object, framed: true);
    /** In milliseconds, and "0" for no limit. */
    sessionLifetime: string;
    authenticate(): Promise<void>;
  }
}
