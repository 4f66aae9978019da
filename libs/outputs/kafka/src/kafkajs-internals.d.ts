// kafkajs publishes no types for these files. Only what kafkajs.ts uses is declared.

declare module 'kafkajs/src/broker/index.js' {
  const Broker: new (options: object) => unknown;
  export default Broker;
}

declare module 'kafkajs/src/network/connection.js' {
  export default class Connection {
    socket: import('node:net').Socket;
    requestQueue: import('kafkajs/src/network/requestQueue/index.js').default;
    authenticate(): Promise<void>;
    failIfNotConnected(): void;
    nextCorrelationId(): number;
    processData: (this: Connection, data: Buffer) => void;
  }
}

declare module 'kafkajs/src/network/connectionPool.js' {
  export default class ConnectionPool {
    constructor(options: object);
    getConnection(): Promise<import('kafkajs/src/network/connection.js').default>;
  }
}

declare module 'kafkajs/src/network/requestQueue/index.js' {
  export default class RequestQueue {
    pending: unknown[];
    push(request: { entry: object; expectResponse: boolean; sendRequest: () => void }): void;
    maybeThrottle(durationMs: number): void;
    scheduleCheckPendingRequests: (this: RequestQueue) => void;
  }
}

declare module 'kafkajs/src/protocol/encoder.js' {
  export default class Encoder {
    constructor(initialBytes?: number);
    readonly buffer: Buffer;
    writeInt16(value: number): this;
    writeInt32(value: number): this;
    writeString(value: string | null): this;
  }
}

declare module 'kafkajs/src/protocol/error.js' {
  const errors: { createErrorFromCode(code: number): Error };
  export default errors;
}

declare module 'kafkajs/src/protocol/requests/produce/v7/response.js' {
  const response: {
    decode(payload: Buffer): Promise<{
      topics: { partitions: { partition: number; errorCode: number }[] }[];
      clientSideThrottleTime: number;
    }>;
  };
  export default response;
}
