import { packRules } from '@amba/rules';
import { startSimulator, testKafka, testRedis, type Simulator } from '@amba/testing';
import { Kafka, logLevel, type Admin } from 'kafkajs';
import { Pipeline } from '../pipeline.ts';
import { makeArchive, type Archive } from './archive.ts';
import { Topic } from './topic.ts';

/** Everything that one measurement needs, made afresh for it. */
export interface Stand {
  x: Simulator;
  redisUrl: string;
  topic: Topic;
  /** Our product with its default settings. No worker runs yet. */
  pipeline: Pipeline;
  /** What the commands of `pipeline` are given. */
  variables: Record<string, string>;
  afterwards(cleanUp: () => Promise<void>): void;
}

const RULES = packRules([{ preset: 'publishers' }], { ruleLength: 1024, ruleCount: 1000 });

/** What the sections share. Each part is made when a section first needs it. */
export class Lab {
  private kafka?: { admin: Admin; brokers: string; kill(): Promise<void> };
  private madeArchive?: Archive;

  async archive(): Promise<Archive> {
    return (this.madeArchive ??= await makeArchive());
  }

  /** An `output` takes the place of the stand's topic. */
  async onStand<T>(measure: (stand: Stand) => Promise<T>, output?: object): Promise<T> {
    const { admin, brokers } = (this.kafka ??= await startBroker());
    const topic = await new Topic(admin, brokers).create();
    const [x, redis] = await Promise.all([startSimulator({ cap: 1e9 }), testRedis()]);
    await x.addRules(RULES);
    const variables = {
      TWITTER_API_URL: x.url,
      TWITTER_BEARER_TOKEN: x.token,
      REDIS_URL: redis.url,
      KAFKA_BROKERS: brokers,
    };
    const outputs = { events: output ?? { kafka: { topic: topic.name } } };
    const pipeline = new Pipeline(variables, { outputs });
    const cleanUps = [() => topic.delete(), redis.kill, () => x.stop(), () => pipeline.stop()];
    const afterwards = (cleanUp: () => Promise<void>): void => void cleanUps.push(cleanUp);
    try {
      return await measure({ x, redisUrl: redis.url, topic, pipeline, variables, afterwards });
    } finally {
      for (const cleanUp of cleanUps.toReversed()) await cleanUp();
    }
  }

  async close(): Promise<void> {
    await this.kafka?.admin.disconnect();
    await this.kafka?.kill();
  }
}

async function startBroker(): Promise<NonNullable<Lab['kafka']>> {
  const { brokers, kill } = await testKafka({ 'log.segment.delete.delay.ms': 0 });
  const admin = new Kafka({ brokers: [brokers], logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  return { admin, brokers, kill };
}
