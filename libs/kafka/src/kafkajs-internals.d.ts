// kafkajs publishes no types for these files. Only what kafkajs.ts uses is declared.

declare module 'kafkajs/src/broker/index.js' {
  const Broker: new (options: object) => unknown;
  export default Broker;
}

declare module 'kafkajs/src/network/connection.js' {
  export default class Connection {
    socket: import('node:net').Socket;
    processData: (this: Connection, data: Buffer) => void;
  }
}

declare module 'kafkajs/src/network/connectionPool.js' {
  export default class ConnectionPool {
    constructor(options: object);
    send(exchange: { request: object; response: object }): Promise<unknown>;
  }
}

declare module 'kafkajs/src/network/requestQueue/index.js' {
  export default class RequestQueue {
    pending: unknown[];
    scheduleCheckPendingRequests: (this: RequestQueue) => void;
  }
}

declare module 'kafkajs/src/protocol/encoder.js' {
  export default class Encoder {
    writeInt16(value: number): this;
    writeInt32(value: number): this;
    writeString(value: string | null): this;
    writeBytes(value: Buffer): this;
  }
}

declare module 'kafkajs/src/protocol/error.js' {
  const errors: { createErrorFromCode(code: number): Error };
  export default errors;
}

declare module 'kafkajs/src/protocol/requests/produce/v7/response.js' {
  const response: { decode: (payload: Buffer) => Promise<unknown> };
  export default response;
}
