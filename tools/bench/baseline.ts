import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { joinPieces, LineFramer } from '@amba/common';
import { eventJson, readLine } from '@amba/tweets';
import { Kafka, logLevel, Partitioners } from 'kafkajs';

/** The usual single script: one awaited send a tweet. It borrows our mapping, and has no buffer. */
export async function runBaseline([url, token, brokers, topic]: string[]): Promise<void> {
  const kafka = new Kafka({ brokers: [brokers!], logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await producer.connect();

  const request = get(url!, { headers: { authorization: `Bearer ${token}` } });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  const framer = new LineFramer(Infinity);
  for await (const chunk of response as AsyncIterable<Buffer>) {
    for (const line of framer.push(chunk)) {
      const reading = readLine(line);
      if (reading.kind !== 'tweet') continue;
      const message = {
        key: reading.tweet.id,
        value: joinPieces(eventJson(reading.tweet, Date.now())),
      };
      await producer.send({ topic: topic!, acks: -1, messages: [message] });
    }
  }
}
