import { MOMENTS } from '../traffic.ts';
import { breakLinks, PAST_A_STALL_MS, type Breakage, type Fault, type Scene } from './fault.ts';

/** There and back is just within `kafka.timeout`. */
const SLOW_MS = 1200;

function onKafka(
  times: number,
  strike: Fault['strike'],
  aims: Fault['aims'] = MOMENTS.kafka,
): Fault {
  return { needs: ['kafka'], times, aims, strike };
}

function onLink(how: Breakage, longerMs = 0): Fault['strike'] {
  return ({ rig, hold }) => breakLinks([rig.toKafka], how, () => hold(longerMs));
}

async function restart({ rig: { kafka } }: Scene): Promise<void> {
  await kafka.stop();
  await kafka.restart();
}

/** The answer on its way is lost with it, so the new broker is sent a batch that the old one stored. */
async function kill({ rig: { kafka, toKafka } }: Scene): Promise<void> {
  await breakLinks([toKafka], 'cut', kafka.kill);
  await kafka.restart();
}

export const KAFKA_FAULTS = {
  'restart Kafka': onKafka(1, restart),
  'kill Kafka': onKafka(1, kill, ['stored']),
  'cut Kafka': onKafka(6, onLink('cut')),
  'black-hole Kafka': onKafka(2, onLink('blackHole')),
  'lose Kafka replies': onKafka(5, onLink('dropReplies')),
  'Kafka gets requests late': onKafka(2, onLink({ delayMs: PAST_A_STALL_MS }), ['sending']),
  'Kafka is slow': { ...onKafka(1, onLink({ delayMs: SLOW_MS }, 6000)), blameless: true },
} satisfies Record<string, Fault>;
