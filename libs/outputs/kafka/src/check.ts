import type { KafkaConnection } from '@amba/config';
import { Cluster } from './cluster.ts';
import { explainAnswer } from './failures.ts';

/** Logs in to every broker and looks for the topics. Creates nothing. */
export async function checkKafka(
  connection: KafkaConnection,
  topics: readonly string[],
): Promise<{ missingTopics: string[] }> {
  const cluster = new Cluster(connection);
  try {
    // A broker that answers may still advertise an address that we cannot reach.
    const brokers = await cluster.brokers();
    await Promise.all(brokers.map((broker) => cluster.request(broker, () => Promise.resolve())));
    const missingTopics: string[] = [];
    for (const topic of new Set(topics)) {
      const leaders = await cluster.leaders(topic).catch((error: unknown) => {
        throw explainAnswer(error, 'describe', topic);
      });
      if (!leaders) missingTopics.push(topic);
    }
    return { missingTopics };
  } finally {
    cluster.close();
  }
}
