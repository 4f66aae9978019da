import { pbkdf2Sync, randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import kafkajs from 'kafkajs';
import Encoder from 'kafkajs/src/protocol/encoder.js';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { freePort } from '@amba/servers';
import { selfSigned, readTopic, tempDir, testKafka, until, intend, writeAll } from '@amba/testing';
import { Broker } from './broker.ts';
import { checkTopic } from './cluster.ts';
import { Producer } from './producer.ts';
import { followTopic } from './reader.ts';

const LISTENERS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL', 'CONTROLLER'];
const password = 'synthetic-secret';
const login = (mechanism, username = 'admin') => ({ mechanism, username, password });
const address = {};
const folder = tempDir();
const pem = (name) => readFileSync(join(folder, name), 'utf8');
let kafka;

/** One self-signed certificate serves as the CA, the broker's and the client's. */
function makeCertificate() {
  selfSigned(folder);
  writeFileSync(join(folder, 'keystore'), pem('key') + pem('cert'));
}

/** AlterUserScramCredentials, version 0, which neither kafkajs nor kcat can send. */
async function addScramUser(bits) {
  const [salt, iterations] = [Buffer.from('salt'), 4096];
  const body = new Encoder()
    .writeInt8(0) // no tagged fields in the header
    .writeUVarInt(1) // no deletions: a compact array's length counts from 1
    .writeUVarInt(2) // one user
    .writeUVarIntString('admin')
    .writeInt8(bits / 256)
    .writeInt32(iterations)
    .writeUVarIntBytes(salt)
    .writeUVarIntBytes(pbkdf2Sync(password, salt, iterations, bits / 8, `sha${bits}`))
    .writeInt16(0); // none in the user or the body
  const broker = new Broker(address.PLAINTEXT, via('PLAINTEXT'));
  const request = { apiKey: 51, apiVersion: 0, encode: () => body };
  const response = { decode: () => ({}), parse: async () => {} };
  await broker.whenConnected(() => broker.ask({ request, response }));
  broker.end();
  await until(() => checkTopic(via('SASL_PLAINTEXT', { sasl: login(`scram-sha-${bits}`) }), 'any'));
}

beforeAll(async () => {
  makeCertificate();
  for (const name of LISTENERS) address[name] = `127.0.0.1:${await freePort()}`;
  const modules = 'org.apache.kafka.common.security';
  const plain = `${modules}.plain.PlainLoginModule required user_admin="${password}" user_writer="${password}";`;
  const scram = `${modules}.scram.ScramLoginModule required;`;
  const logins = ['sasl_plaintext', 'sasl_ssl'].flatMap((listener) =>
    Object.entries({ plain, 'scram-sha-256': scram, 'scram-sha-512': scram }).map(
      ([mechanism, module]) => [`listener.name.${listener}.${mechanism}.sasl.jaas.config`, module],
    ),
  );
  const properties = {
    listeners: LISTENERS.map((name) => `${name}://${address[name]}`).join(),
    'controller.quorum.voters': `1@${address.CONTROLLER}`,
    'listener.security.protocol.map': LISTENERS.map(
      (name) => `${name}:${name === 'CONTROLLER' ? 'PLAINTEXT' : name}`,
    ).join(),
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': join(folder, 'keystore'),
    'ssl.truststore.type': 'PEM',
    'ssl.truststore.location': join(folder, 'cert'),
    'listener.name.ssl.ssl.client.auth': 'required',
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    ...Object.fromEntries(logins),
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': 'User:ANONYMOUS;User:admin;User:CN=test',
    'auto.create.topics.enable': false,
    'listener.name.sasl_ssl.plain.connections.max.reauth.ms': 1000,
  };
  kafka = await testKafka(properties);
  await Promise.all([256, 512].map(addScramUser));
});

afterAll(() => kafka.kill());

function via(listener, security = {}) {
  return { brokers: [address[listener]], timeoutMs: 15_000, ...security };
}

function open(connection, topic) {
  const producer = new Producer(connection, { topic, partitions: 1, compression: 'none' });
  onTestFinished(() => producer.close());
  return producer;
}

const trusting = () => ({ ca: pem('cert') });
const records = [{ key: '1', value: 'x'.repeat(100_000) }];

test.each([
  ['SSL', () => ({ tls: { ...trusting(), cert: pem('cert'), key: pem('key') } })],
  ['SASL_PLAINTEXT', () => ({ sasl: login('plain') })],
  ['SASL_PLAINTEXT', () => ({ sasl: login('scram-sha-256') })],
  ['SASL_SSL', () => ({ tls: trusting(), sasl: login('scram-sha-512') })],
  ['SASL_SSL', () => ({ tls: trusting(), sasl: login('plain') })],
])('writes and follows over %s (%#)', async (listener, security) => {
  const connection = via(listener, security());
  const topic = randomUUID();
  expect(await writeAll(open(connection, topic), records)).toEqual([]);
  expect(await readTopic(address.PLAINTEXT, topic)).toMatchObject(records);
  const stop = new AbortController();
  const onRecord = (value) => {
    expect(String(value)).toBe(records[0].value);
    stop.abort();
  };
  await followTopic(connection, topic, { fromBeginning: true, signal: stop.signal, onRecord });
});

test('writing goes on past the end of a login that the broker limits', async () => {
  const topic = randomUUID();
  const producer = open(via('SASL_SSL', { tls: trusting(), sasl: login('plain') }), topic);
  await producer.maintain();
  let written = 0;
  for (const endAt = Date.now() + 1500; Date.now() < endAt; written++) {
    await writeAll(producer, [{ key: '1', value: 'a' }]);
  }
  expect(await readTopic(address.PLAINTEXT, topic)).toHaveLength(written);
});

const wrong = (mechanism) => ({ sasl: { ...login(mechanism), password: 'synthetic-wrong' } });

test.each([
  ['a wrong password', 'SASL_PLAINTEXT', () => wrong('plain'), 'refused the login'],
  ['a wrong SCRAM password', 'SASL_PLAINTEXT', () => wrong('scram-sha-256'), 'refused the login'],
  ['no login', 'SASL_PLAINTEXT', () => ({}), 'SASL is off'],
  ['a needless login', 'PLAINTEXT', () => ({ sasl: login('plain') }), 'this port uses SASL'],
  ['no TLS', 'SSL', () => ({}), 'TLS is off'],
  ['needless TLS', 'PLAINTEXT', () => ({ tls: {} }), 'TLS is on'],
  ['an unknown CA', 'SASL_SSL', () => ({ tls: {}, sasl: login('plain') }), 'KAFKA_TLS_CA'],
  ['no client certificate', 'SSL', () => ({ tls: trusting() }), /KAFKA_TLS_CERT|TLS is on/],
  [
    'a damaged key',
    'SSL',
    () => ({ tls: { cert: pem('cert'), key: 'synthetic-' } }),
    'KAFKA_TLS_KEY',
  ],
  ["the controller's port", 'CONTROLLER', () => ({}), 'controller'],
])('%s is explained, without the secret', async (_, listener, security, remedy) => {
  const { message } = await checkTopic(via(listener, security()), 'any').catch((error) => error);
  expect(message).toContain(address[listener]);
  expect(message).toMatch(remedy);
  expect(message).not.toMatch(/synthetic-|\n/);
});

test('following gives up on a refused login', async () => {
  const options = { fromBeginning: true, signal: new AbortController().signal };
  const following = followTopic(via('SASL_PLAINTEXT', wrong('plain')), 'any', options);
  await expect(following).rejects.toThrow('refused the login');
});

test('a user who may only write is told what is missing, and loses nothing', async () => {
  const admin = new kafkajs.Kafka({ brokers: [address.PLAINTEXT], logLevel: 0 }).admin();
  onTestFinished(() => admin.disconnect());
  const producer = open(via('SASL_PLAINTEXT', { sasl: login('plain', 'writer') }), 'guarded');
  const failure = () => writeAll(producer, records).catch(({ message }) => message);
  expect(await failure()).toMatch(/write to the topic "guarded".*Grant/);

  const right = {
    resourceType: kafkajs.AclResourceTypes.TOPIC,
    resourceName: 'guarded',
    resourcePatternType: kafkajs.ResourcePatternTypes.LITERAL,
    principal: 'User:writer',
    host: '*',
    operation: kafkajs.AclOperationTypes.WRITE,
    permissionType: kafkajs.AclPermissionTypes.ALLOW,
  };
  await admin.createAcls({ acl: [right] });
  await until(async () => /create the topic "guarded".*Create it yourself/.test(await failure()));

  await admin.createTopics({ topics: [{ topic: 'guarded' }], waitForLeaders: false });
  expect(await until(() => writeAll(producer, records))).toEqual([]);
  expect(await readTopic(address.PLAINTEXT, 'guarded')).toMatchObject(records);

  // That right is enough for exactly once, also where the topic would be read if it could be.
  expect((await producer.maintain()).atLeastOnce).toBeUndefined();
  const intent = await intend(producer, records);
  await producer.write(intent, records);
  const old = { ...intent, place: { ...intent.place, plannedAt: 0 } };
  expect((await producer.write(old, records)).stored).toEqual(['1']);
  expect(await readTopic(address.PLAINTEXT, 'guarded')).toHaveLength(2);
});
