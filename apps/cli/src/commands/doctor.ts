import { channelsOf, checkMail, send } from '@amba/alerts';
import { collectionOutput } from '@amba/collection';
import { describeError, explainToUser, UserError } from '@amba/common';
import { collectionPath, redactor, type Config, type OutputConfig } from '@amba/config';
import { compose, redisProblems } from '@amba/health';
import { kindOf, loadFormat, outputContext } from '@amba/outputs';
import type { Finding } from '@amba/ports';
import { readServerInfo, RedisError, withRedis } from '@amba/redis';
import { inForce } from '@amba/rules';
import { XError, type AccountRules } from '@amba/x';
import { withAccount } from '../account.ts';
import { targetConfig, type TargetFlags } from '../running.ts';
import { checkTags } from '../tags.ts';
import { print } from '../terminal.ts';

type Check = [subject: string, run: () => Promise<Finding>];

export async function doctor(flags: TargetFlags & { sendTest?: boolean }): Promise<number> {
  const config = targetConfig(flags, 'token');
  const checks: Check[] = [
    ['Configuration', () => Promise.resolve({ ok: 'valid' })],
    ['Token and rules', () => withAccount(config, checkRules)],
    ...(Object.values(config.outputs).some(({ tags }) => tags)
      ? [['Tags', () => checkTags(config)] satisfies Check]
      : []),
    ['Redis', () => checkRedis(config)],
    ...Object.entries(config.outputs).map(([name, output]): Check => [
      `Output ${name}`,
      () => checkOutput(config, output),
    ]),
    ['Collection', () => checkCollection(config)],
    ['Alerts', () => checkAlerts(config, flags.sendTest)],
  ];
  let failed = false;
  for (const [subject, run] of checks) {
    const [label, text] = await run().then(
      (finding) => ('ok' in finding ? ['ok', finding.ok] : ['note', finding.note]),
      (error: unknown) => ['FAIL', explainToUser(error)],
    );
    failed ||= label === 'FAIL';
    await print(
      redactor(config)(`${label!.padEnd(5)}${subject}: ${text!.replaceAll('\n', '\n     ')}`),
    );
  }
  return failed ? 1 : 0;
}

async function checkRules(account: AccountRules): Promise<Finding> {
  const book = await account.look();
  if (account.configured.length === 0) {
    const { length } = inForce(book.history);
    if (length === 0) throw new XError('no-rules');
    return { ok: `X takes the token; the account's rules (${length}) are used as they are` };
  }
  const plan = account.plan(book, account.configured);
  await account.check(plan);
  const { add, remove, foreign } = plan;
  const notes = [
    add.length + remove.length > 0 &&
      `the fetcher will add ${add.length} and delete ${remove.length} at its next start`,
    foreign.length > 0 && `rules that are not ours (${foreign.length}) also match, and are billed`,
  ].filter(Boolean);
  if (notes.length === 0) return { ok: 'X takes the token, and the rules are as configured' };
  return { note: `${notes.join('; ')}. See "amba-twitter rules plan".` };
}

async function checkRedis(config: Config): Promise<Finding> {
  if (!config.redis.url) return { note: 'REDIS_URL is not set: "up" starts a local Redis' };
  const server = await withRedis(config, readServerInfo).catch((error: RedisError) => {
    throw new UserError(`${error.message}\nCheck REDIS_URL, and that Redis is running.`);
  });
  if (server.version === undefined) {
    const unwatched = 'so nothing warns of full memory, eviction or a missing append-only file';
    return { note: `it works, but this login may not use INFO, ${unwatched}` };
  }
  if (Number.parseInt(server.version, 10) < 7) {
    throw new UserError(`version ${server.version} is too old.\nUse Redis 7.0 or later.`);
  }
  const problems = redisProblems(server, [], config.monitor);
  if (problems.length === 0)
    return { ok: `${server.version}, append-only, ${server.evictionPolicy}` };
  throw new UserError(problems.map(({ detail, remedy }) => `${detail} ${remedy}`).join('\n'));
}

async function checkOutput(config: Config, output: OutputConfig): Promise<Finding> {
  await loadFormat(output.transformer);
  return kindOf(output.destination).check(output.destination, outputContext(config));
}

async function checkCollection(config: Config): Promise<Finding> {
  if (config.collection === null) return { ok: 'turned off' };
  if (!config.collection?.path && config.redis.url) {
    return { note: `"up" keeps one at ${collectionPath(config)}; "run" needs collection.path` };
  }
  return collectionOutput.check({ path: collectionPath(config) }, outputContext(config));
}

async function checkAlerts({ alerts }: Config, sendTest?: boolean): Promise<Finding> {
  const channels = channelsOf(alerts);
  if (channels.length === 0) {
    return {
      note: 'nobody is told of a failure. Set SMTP_URL and ALERT_EMAIL_TO, or ALERT_WEBHOOK_URL.',
    };
  }
  const test = {
    key: 'test',
    level: 'warning' as const,
    title: 'This is a test',
    detail: 'It was sent by "amba-twitter doctor".',
    remedy: 'No action is needed.',
    openedAt: Date.now(),
  };
  const alert = compose({ opened: [test], recovered: [], standing: [] }, test.openedAt);
  const failures: string[] = [];
  for (const channel of channels) {
    try {
      if (sendTest) await send(alerts, channel, alert);
      else if (channel === 'mail') await checkMail(alerts);
    } catch (error) {
      const setting = channel === 'mail' ? 'SMTP_URL and ALERT_EMAIL_FROM' : 'ALERT_WEBHOOK_URL';
      failures.push(`${channel}: ${describeError(error)}\nCheck ${setting}.`);
    }
  }
  if (failures.length > 0) throw new UserError(failures.join('\n'));
  if (sendTest) return { ok: `a test alert went out by ${channels.join(' and ')}` };
  const verified = alerts.smtpUrl ? 'the mail server takes the login; ' : '';
  return { ok: `${verified}--send-test sends an alert by ${channels.join(' and ')}` };
}
