import net from 'node:net';
import tls from 'node:tls';
import { withDeadline } from '@amba/common';
import type { KafkaConnection } from '@amba/config';
import type { Address } from './address.ts';
import { explainConnection, isBrokerAnswer } from './failures.ts';
import { createBroker, type Broker } from './kafkajs.ts';

const KEEP_ALIVE_MS = 60_000;

/** A connection to one broker. Once it has ended it stays ended, so nothing is sent late. */
export class Link {
  ended = false;
  private readonly sockets: net.Socket[] = [];
  private readonly broker: Broker;
  private connecting?: Promise<void>;

  constructor(
    private readonly address: Address,
    private readonly connection: KafkaConnection,
  ) {
    this.broker = createBroker(address, connection, (onConnect) => this.openSocket(onConnect));
  }

  /** Connects if need be. Any failure but an error code from the broker ends the link. */
  async request<T>(send: (broker: Broker) => Promise<T>): Promise<T> {
    this.connecting ??= this.broker.connect().catch((error: unknown) => {
      this.end();
      throw error;
    });
    const answer = this.connecting.then(() => send(this.broker));
    try {
      return await withDeadline(answer, this.connection.timeoutMs, 'the answer');
    } catch (error) {
      if (isBrokerAnswer(error)) throw error;
      this.end();
      throw explainConnection(error, this.address, this.connection);
    }
  }

  end(): void {
    this.ended = true;
    // With an error, because only that makes kafkajs reject its requests and stop its timers.
    for (const socket of this.sockets) socket.destroy(new Error('the connection was given up'));
  }

  private openSocket(onConnect: () => void): net.Socket {
    if (this.ended) throw new Error('the connection was closed');
    const { host, port } = this.address;
    const servername = net.isIP(host) ? undefined : host;
    const socket = this.connection.tls
      ? tls.connect({ ...this.connection.tls, host, port, servername }, onConnect)
      : net.connect({ host, port }, onConnect);
    socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS);
    socket.once('end', () => this.end()).once('close', () => this.end());
    this.sockets.push(socket);
    return socket;
  }
}
