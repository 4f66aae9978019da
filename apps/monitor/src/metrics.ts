import { SECOND } from '@amba/common';
import { GAP_STATES, type GapView } from '@amba/gaps';
import type { OutputStatus, Status, WorkerStatus } from '@amba/health';
import { Counter, Gauge, Registry } from 'prom-client';
import type { DatedView } from './view.ts';

type Labels = Record<string, string>;
/** An unknown value is left out, because 0 would look like a measurement. */
type Value = number | boolean | null | undefined;
type Series = [Labels, Value];
/** A name that ends in `_total` is a counter. One that ends in `_seconds` is given in milliseconds. */
type Metric = [name: string, help: string, values: Value | Series[]];

const LEVELS = ['alarm', 'warning'] as const;

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

/** Each scrape has a registry of its own, so no series outlives what it describes. */
export function metricsOf(view: DatedView): Promise<string> {
  const registry = new Registry();
  const status = view.stale ? undefined : view.status;
  const metrics = monitorMetrics(view);
  if (status)
    metrics.push(...workerMetrics(status), ...outputMetrics(status), ...collectionMetrics(status));
  for (const metric of metrics) register(metric, registry);
  return registry.metrics();
}

function register([name, help, values]: Metric, registry: Registry): void {
  const all: Series[] = Array.isArray(values) ? values : [[{}, values]];
  const known = all.filter(([, value]) => value !== undefined && value !== null);
  if (!known[0]) return;
  const labelNames = Object.keys(known[0][0]);
  const settings = { name: `amba_${name}`, help, labelNames, registers: [registry] };
  const metric = name.endsWith('_total') ? new Counter(settings) : new Gauge(settings);
  const unit = name.endsWith('_seconds') ? SECOND : 1;
  for (const [labels, value] of known) metric.inc(labels, Number(value) / unit);
}

function by(label: string, values: Record<string, Value>): Series[] {
  return Object.entries(values).map(([name, value]) => [{ [label]: name }, value]);
}

// prettier-ignore
function monitorMetrics({ at, healthy, stale, status, problems, incidents }: DatedView): Metric[] {
  const open = incidents.filter(({ closedAt }) => closedAt === undefined);
  const byLevel = (items: { level: string }[]): Series[] =>
    LEVELS.map((level) => [{ level }, items.filter((item) => item.level === level).length]);
  return [
    ['healthy', '1 when tweets are being collected and delivered, and no alarm is open.', healthy && !stale],
    ['view_stale', '1 when the monitor has not looked lately.', stale],
    ['view_timestamp_seconds', 'When the monitor last looked.', at || undefined],
    ['redis_up', '1 when Redis answered the last look.', stale ? undefined : Boolean(status)],
    ['problems', 'Problems at the last look.', byLevel(problems)],
    ['open_incidents', 'Incidents that are open.', byLevel(open)],
    ['incident_opened_timestamp_seconds', 'When an open incident began.', open.map(({ key, level, openedAt }) => [{ key, level }, openedAt])],
  ];
}

// prettier-ignore
function workerMetrics({ workers, restarts }: Status): Metric[] {
  const each = (value: (worker: WorkerStatus) => Value): Series[] =>
    workers.map((worker) => [{ worker: worker.id, role: worker.role }, value(worker)]);
  return [
    ['worker_state', '1 for the state that a worker is in.', workers.map(({ id, role, state }) => [{ worker: id, role, state }, 1])],
    ['worker_info', '1 for the version that a worker runs.', workers.flatMap(({ id, role, version }): Series[] => version ? [[{ worker: id, role, version }, 1]] : [])],
    ['worker_well', '0 when a worker is silent, stalled, down or lost.', each((worker) => worker.well)],
    ['worker_pid', 'The process id of a worker.', each((worker) => worker.pid)],
    ['worker_restarts_total', 'Restarts of a worker.', each((worker) => worker.restarts)],
    ['worker_restart_timestamp_seconds', 'When a worker was last restarted.', each((worker) => restarts.find(({ id }) => id === worker.id)?.at)],
    ['worker_heartbeat_timestamp_seconds', 'The last heartbeat of a worker.', each((worker) => worker.heartbeatAt)],
    ['worker_last_byte_timestamp_seconds', 'The last byte from X.', each((worker) => worker.lastByteAt)],
    ['worker_retry_timestamp_seconds', 'The next attempt to connect to X.', each((worker) => worker.retryAt)],
  ];
}

// prettier-ignore
function outputMetrics({ outputs, collection, backlog, delivered }: Status): Metric[] {
  const each = (value: (output: OutputStatus) => Value): Series[] =>
    outputs.map((output) => [{ output: output.name }, value(output)]);
  return [
    ['backlog', 'The largest backlog of any output.', backlog],
    ['delivered_total', 'Records written, summed over the outputs.', delivered],
    ['output_state', '1 for the state that an output is in.', outputs.map(({ name, state }) => [{ output: name, state }, 1])],
    ['output_backlog', 'Tweets that wait in Redis for an output.', each((output) => output.backlog)],
    ['output_delivered_total', 'Records written.', each((output) => output.delivered)],
    ['output_repeats_total', 'Repeated tweets that were dropped.', each((output) => output.repeats)],
    ['output_skipped_total', 'Tweets left out by a filter or transformer.', each((output) => output.skipped)],
    ['output_lost_total', 'Tweets that something else deleted from Redis.', each((output) => output.lost)],
    ['output_waiting_since_timestamp_seconds', 'When the oldest waiting tweet arrived.', each((output) => output.waitingSince)],
    ['output_last_delivery_timestamp_seconds', 'The last delivery.', each((output) => output.lastDeliveryAt)],
    ['collection_up', '1 while a parser can write to the collection.', collection && Number(collection.state === 'up')],
    ['collection_backlog', 'Lines that wait in Redis for the collection.', collection?.backlog],
  ];
}

// prettier-ignore
function collectionMetrics(status: Status): Metric[] {
  const { at, received, budget, usage, gaps, gapCount } = status;
  const sum = (value: (gap: GapView) => number): Series[] =>
    GAP_STATES.map((state) => [{ state }, gaps.reduce((total, gap) => total + (gap.state === state ? value(gap) : 0), 0)]);
  return [
    ['tweets_per_second', 'Tweets arriving a second.', status.tweetsPerSecond],
    ['last_tweet_timestamp_seconds', 'When the last live tweet was received.', status.lastTweetAt],
    ['tweet_delay_seconds', 'From the posting of the last live tweet to its receipt.', status.delayMs],
    ['rule_matches_total', 'Live tweets by the tag of the rule that they matched.', by('tag', status.matches)],
    ['notices_total', 'Lines that were not tweets.', by('kind', status.notices)],
    ['cut_lines_total', 'Lines that a broken connection cut short.', status.cutLines],
    ['dead_letters', 'Dead letters, in Redis and in files.', status.deadLetters],
    ['redis_used_bytes', 'Memory that Redis uses.', status.redis.usedBytes],
    ['redis_limit_bytes', 'The maxmemory setting of Redis.', status.redis.limitBytes || undefined],
    ['received_tweets', 'Tweets received in the current UTC period.', by('period', { day: received.today, month: received.thisMonth })],
    ['budget_tweets', 'The configured budget.', by('period', { day: budget.daily, month: budget.monthly })],
    ['budget_exhaustion_timestamp_seconds', 'When a budget runs out, if before its reset.', status.budgets.map(({ period, exhaustedAt }) => [{ period: period === 'daily' ? 'day' : 'month' }, exhaustedAt])],
    ['usage_tweets', 'Tweets that X has counted in the billing month.', usage?.used],
    ['usage_cap_tweets', 'The monthly cap of the account.', usage?.cap || undefined],
    ['usage_read_timestamp_seconds', 'When X reported the usage.', usage?.at],
    ['usage_reset_timestamp_seconds', 'When X resets the usage.', usage?.resetAt],
    ['usage_exhaustion_timestamp_seconds', 'When the cap runs out, if before the reset.', usage?.exhaustedAt],
    ['gaps_total', 'Gaps that have ended.', gapCount],
    ['recent_gaps', 'The latest gaps.', sum(() => 1)],
    ['recent_gaps_seconds', 'The summed length of the latest gaps.', sum((gap) => (gap.endAt ?? at) - gap.startAt)],
    ['recent_gaps_found_tweets', 'Tweets that search returned for the latest gaps, repeats included.', sum((gap) => gap.found)],
    ['recent_gaps_recovered_tweets', 'Those of them that were new.', sum((gap) => gap.recovered ?? 0)],
  ];
}
