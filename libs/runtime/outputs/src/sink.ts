import type { KafkaConnection, SinkConfig } from '@amba/config';
import type { Sink } from '@amba/ports';

/** Opens nothing yet. Each kind is loaded on demand, as few runs need both kafkajs and the native lock. */
export async function createSink(
  config: SinkConfig,
  { kafka, header }: { kafka: KafkaConnection; header?: string },
): Promise<Sink> {
  if (config.kind === 'kafka') {
    const { TopicProducer } = await import('@amba/kafka');
    return new TopicProducer(kafka, config);
  }
  const { FileSink } = await import('@amba/files');
  return new FileSink(config, header, kafka.timeoutMs);
}
