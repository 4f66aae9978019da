import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { sleep } from '@amba/common';
import { freePort, startKafka } from '@amba/servers';
import { intend, readTopic, tempDir, testKafka, until, writeAll } from '@amba/testing';
import { checkTopic } from './cluster.ts';
import { Producer } from './producer.ts';

const options = { timeout: 300_000 };
const patience = { timeoutMs: 120_000 };
const records = (from, count) =>
  Array.from({ length: count }, (_, n) => ({ key: `${from + n}`, value: 'tweet' }));
const keysIn = async (broker, topic) =>
  (await readTopic(broker, topic)).map(({ key }) => key).sort();

function open(brokers, topic) {
  const producer = new Producer(
    { brokers, timeoutMs: 15_000 },
    { topic, partitions: 3, compression: 'none' },
  );
  onTestFinished(() => producer.close());
  return producer;
}

function adminOf(brokers) {
  const admin = new kafkajs.Kafka({ brokers, logLevel: 0, connectionTimeout: 15_000 }).admin();
  onTestFinished(() => admin.disconnect());
  return admin;
}

test(
  'on three brokers a topic has three copies, and outlives a leader without a repeat',
  options,
  async () => {
    const controller = `127.0.0.1:${await freePort()}`;
    const quorum = { 'controller.quorum.voters': `1@${controller}` };
    const first = `127.0.0.1:${await freePort()}`;
    const listeners = `PLAINTEXT://${first},CONTROLLER://${controller}`;
    const nodes = [await startKafka({ dataDir: tempDir(), properties: { ...quorum, listeners } })];
    onTestFinished(() => Promise.all(nodes.map((node) => node.stop())));
    const admin = adminOf([first]);
    const { clusterId } = await admin.describeCluster();
    for (const id of [2, 3]) {
      // With this file a folder counts as formatted, for that cluster.
      const dataDir = tempDir();
      mkdirSync(join(dataDir, 'data'));
      writeFileSync(
        join(dataDir, 'data/meta.properties'),
        `version=1\ncluster.id=${clusterId}\nnode.id=${id}\n`,
      );
      const port = await freePort();
      const own = {
        'process.roles': 'broker',
        'node.id': id,
        listeners: `PLAINTEXT://127.0.0.1:${port}`,
      };
      nodes.push(await startKafka({ dataDir, port, properties: { ...quorum, ...own } }));
    }
    await until(async () => (await admin.describeCluster()).brokers.length === 3, patience);

    const topic = randomUUID();
    const [producer, batch] = [open([first], topic), records(100, 30)];
    const intent = await until(() => intend(producer, batch), patience);
    await until(() => producer.write(intent, batch), patience);
    const [{ partitions }] = (await admin.fetchTopicMetadata({ topics: [topic] })).topics;
    expect(partitions.map(({ replicas }) => replicas.length)).toEqual([3, 3, 3]);
    expect(partitions.map(({ leader }) => leader)).toContain(3);
    const resource = {
      type: kafkajs.ConfigResourceTypes.TOPIC,
      name: topic,
      configNames: ['min.insync.replicas'],
    };
    const { resources } = await admin.describeConfigs({ resources: [resource] });
    expect(resources[0].configEntries).toMatchObject([{ configValue: '2' }]);

    process.kill(nodes[2].pid, 'SIGKILL');
    const [successor, kept] = [open([first], topic), structuredClone(intent)];
    expect((await until(() => successor.write(kept, batch), patience)).stored).toHaveLength(30);
    await writeAll(successor, records(130, 30));
    expect(await keysIn(first, topic)).toEqual(records(100, 60).map(({ key }) => key));
  },
);

test('an intent that the broker has forgotten is looked up in the topic', options, async () => {
  const kafka = await testKafka({
    'producer.id.expiration.ms': 500,
    'producer.id.expiration.check.interval.ms': 100,
  });
  onTestFinished(kafka.kill);
  const topic = randomUUID();
  const [producer, other] = [open([kafka.brokers], topic), open([kafka.brokers], topic)];
  const [written, unwritten] = [records(100, 9), records(109, 9)];
  const intent = await intend(producer, written);
  await writeAll(other, records(118, 9));
  await producer.write(intent, written);
  const next = await intend(producer, unwritten);
  const aged = ({ place, keys }) => ({ place: { ...place, plannedAt: 0 }, keys });

  // A batch that is stored a second time shows that the broker has forgotten those before it.
  const [witness, probe] = [open([kafka.brokers], 'witness'), records(0, 1)];
  const repeated = await intend(witness, probe);
  await until(async () => {
    await sleep(700);
    await witness.write(structuredClone(repeated), probe);
    return (await keysIn(kafka.brokers, 'witness')).length > 1;
  });

  expect((await other.write(aged(intent), written)).stored).toHaveLength(9);
  expect((await other.write(aged(next), unwritten)).stored).toHaveLength(9);
  expect(await keysIn(kafka.brokers, topic)).toEqual(records(100, 27).map(({ key }) => key));
});

test('where idempotent writes are refused, delivery goes on and says so', options, async () => {
  const kafka = await testKafka({
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'allow.everyone.if.no.acl.found': true,
  });
  onTestFinished(kafka.kill);
  const {
    AclResourceTypes: types,
    AclOperationTypes: operations,
    AclPermissionTypes: permissions,
  } = kafkajs;
  const rule = (resourceType, resourceName, operation, permissionType) => ({
    resourceType,
    resourceName,
    operation,
    permissionType,
    resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
    principal: 'User:ANONYMOUS',
    host: '*',
  });
  // Kafka also gives an id to whoever may write to any topic, and tries the name "hardcode" for that.
  const acl = [
    rule(types.CLUSTER, 'kafka-cluster', operations.ALL, permissions.ALLOW),
    rule(types.CLUSTER, 'kafka-cluster', operations.IDEMPOTENT_WRITE, permissions.DENY),
    rule(types.TOPIC, 'hardcode', operations.WRITE, permissions.DENY),
  ];
  await adminOf([kafka.brokers]).createAcls({ acl });
  const connection = { brokers: [kafka.brokers], timeoutMs: 15_000 };
  await until(async () =>
    /refuses idempotent.*at least once/.test((await checkTopic(connection, 'a')).note),
  );

  const producer = open([kafka.brokers], 'a');
  expect((await producer.maintain()).atLeastOnce).toContain('Grant IdempotentWrite');
  await writeAll(producer, records(100, 9));
  const intent = await intend(producer, records(109, 9));
  await open([kafka.brokers], 'a').write(structuredClone(intent), records(109, 9));
  expect(await keysIn(kafka.brokers, 'a')).toEqual(records(100, 18).map(({ key }) => key));
  expect((await producer.maintain()).atLeastOnce).toBeDefined();
});
