import { describeError, UserError } from '@amba/common';
import type { KafkaConnection } from './settings.ts';

const LEADER_CHANGES = [
  'LEADER_NOT_AVAILABLE',
  'NOT_LEADER_FOR_PARTITION',
  'UNKNOWN_TOPIC_OR_PARTITION',
  'GROUP_LOAD_IN_PROGRESS',
  'GROUP_COORDINATOR_NOT_AVAILABLE',
];

const SEQUENCE_FAULTS = [
  'OUT_OF_ORDER_SEQUENCE_NUMBER',
  'DUPLICATE_SEQUENCE_NUMBER',
  'INVALID_PRODUCER_EPOCH',
  'UNKNOWN_PRODUCER_ID',
];

const IDEMPOTENCE_REFUSALS = [
  'CLUSTER_AUTHORIZATION_FAILED',
  'UNSUPPORTED_FOR_MESSAGE_FORMAT',
  'UNSUPPORTED_VERSION',
  'INVALID_REQUEST',
];

const REMEDIES: Record<string, string> = {
  TOPIC_AUTHORIZATION_FAILED: "Grant that right on the topic to this client's Kafka user",
  NOT_ENOUGH_REPLICAS: "Start the missing brokers, or lower the topic's min.insync.replicas",
  LEADER_NOT_AVAILABLE: 'Start the brokers that hold its partitions',
  INVALID_TIMESTAMP: "Set this machine's clock and the broker's right",
  INVALID_TOPIC_EXCEPTION: 'Choose another name for the topic',
};

/** The name of the broker's error code, such as MESSAGE_TOO_LARGE. */
export function errorType(error: unknown): string | undefined {
  const { type, errors } = error as { type?: string; errors?: unknown[] };
  return type ?? (errors?.length ? errorType(errors[0]) : undefined);
}

/** The broker understood the request and said no, so the connection is sound. */
export function isBrokerAnswer(error: unknown): boolean {
  const type = errorType(error);
  return type !== undefined && !type.includes('SASL');
}

export function isTooLarge(error: unknown): boolean {
  return ['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE'].includes(errorType(error) ?? '');
}

/** The batch does not follow the last one that the broker has from its producer. */
export function isSequenceFault(error: unknown): boolean {
  return SEQUENCE_FAULTS.includes(errorType(error) ?? '');
}

export function refusesIdempotence(error: unknown): boolean {
  return IDEMPOTENCE_REFUSALS.includes(errorType(error) ?? '');
}

export function explainAtLeastOnce(error: unknown): string {
  const type = errorType(error);
  const remedy = type?.includes('AUTHORIZATION')
    ? " Grant IdempotentWrite on the cluster to this client's Kafka user."
    : '';
  return `Kafka refuses idempotent writes (${type}).${remedy}`;
}

/** It passes by itself: the topic is new, a partition is moving, or a broker has just started. */
export function isLeaderChange(error: unknown): boolean {
  return LEADER_CHANGES.includes(errorType(error) ?? '');
}

export function noLeaderYet(): Error {
  return Object.assign(new Error('A partition has no leader'), { type: 'LEADER_NOT_AVAILABLE' });
}

/** Gives a failed connection its remedy. A `UserError` is one that waiting will not mend. */
export function explainConnection(
  error: unknown,
  address: string,
  connection: KafkaConnection,
): Error {
  const { name, code = '' } = error as { name: string; code?: string };
  const reason = describeError(error)
    .replace(/.*SSL routines:[^:]*:([^:]+)[^]*/, '$1')
    .trim();
  const say = (problem: string, remedy: string): string =>
    `Kafka at ${address} ${problem} (${reason || code}). ${remedy}.`;

  if (name === 'KafkaJSSASLAuthenticationError' || errorType(error)?.includes('SASL')) {
    const remedy =
      'Check KAFKA_SASL_MECHANISM, the username and password, and that this port uses SASL';
    return new UserError(say('refused the login', remedy));
  }
  if (name === 'KafkaJSServerDoesNotSupportApiKey') {
    const remedy = "It is probably a controller: use the broker's port, usually 9092";
    return new UserError(say('does not serve clients', remedy));
  }
  if (name === 'KafkaJSNotImplemented') {
    return new UserError(say('sent records that we cannot read', 'Read this topic with kcat'));
  }
  if (/CERT|SIGNATURE|ISSUER/.test(code) || /certificate| routines:/.test(reason)) {
    const remedy = "Check KAFKA_TLS_CA, KAFKA_TLS_CERT, KAFKA_TLS_KEY and the broker's host name";
    return new UserError(say('failed the TLS handshake', remedy));
  }

  const unreachable = /^E(CONNREFUSED|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH)$/.test(code);
  const problem = unreachable ? 'cannot be reached' : 'did not answer';
  if (!connection.brokers.includes(address)) {
    const remedy =
      'The cluster gave this address: start that broker, or correct its advertised.listeners';
    return new Error(say(problem, remedy));
  }
  if (unreachable) return new Error(say(problem, 'Start Kafka, or correct KAFKA_BROKERS'));
  const security = `TLS is ${connection.tls ? 'on' : 'off'} and SASL is ${connection.sasl ? 'on' : 'off'}`;
  const remedy = `Check that a broker is running on this port and expects what we use: ${security}`;
  return new Error(say(problem, remedy));
}

/** Gives an error code from the broker its topic and remedy. Other errors pass unchanged. */
export function explainAnswer(
  error: unknown,
  action: 'create' | 'describe' | 'read' | 'write to',
  topic: string,
): unknown {
  const type = errorType(error);
  if (type === undefined) return error;
  const remedy =
    action === 'create'
      ? "Create it yourself, or give this client's Kafka user the right to"
      : (REMEDIES[type] ?? "See the broker's log");
  const message = `Kafka would not let us ${action} the topic "${topic}" (${type}). ${remedy}.`;
  return type.includes('AUTHORIZATION') ? new UserError(message) : new Error(message);
}
