import { createServer } from 'node:http';
import { describeError } from '@amba/common';
import { listenOnLoopback } from '@amba/servers';
import { testKafka, type TestKafka } from './servers.ts';

const ADDRESS_VARIABLE = 'AMBA_TEST_KAFKA_OFFER';

/** The one broker of a test run. Tests must use topics of their own, and leave it running. */
export async function sharedKafka(): Promise<{ readonly brokers: string }> {
  const address = process.env[ADDRESS_VARIABLE];
  if (!address) throw new Error('There is no shared Kafka outside a test run; use testKafka()');
  const response = await fetch(address);
  if (!response.ok) throw new Error(await response.text());
  return { brokers: await response.text() };
}

/**
 * Serves `sharedKafka()` to the processes started after this call, and returns the clean-up.
 * The broker starts at the first request, so a run that needs none does not wait for it.
 */
export async function offerSharedKafka(): Promise<() => Promise<void>> {
  let kafka: Promise<TestKafka> | undefined;
  const server = createServer((_, response) => {
    (kafka ??= testKafka()).then(
      ({ brokers }) => response.end(brokers),
      (error: unknown) => response.writeHead(500).end(describeError(error)),
    );
  });
  process.env[ADDRESS_VARIABLE] = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  return async () => {
    server.close();
    // A failed start has been reported to the tests that asked.
    await (await kafka?.catch(() => undefined))?.kill();
  };
}
