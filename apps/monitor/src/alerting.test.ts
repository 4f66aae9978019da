import { parseConfig } from '@amba/config';
import { NO_INCIDENTS } from '@amba/health';
import { until } from '@amba/testing';
import { Loop } from '@amba/worker';
import { expect, it, onTestFinished } from 'vitest';
import { Alerting } from './alerting.ts';

const settings = { monitor: { checkEvery: '10ms' } };
const { monitor } = parseConfig({ variables: {}, settings, origin: '', baseDir: '/' });
const log = { info() {}, warn() {} };
const channels = ['webhook 1', 'webhook 2'];
const warning = (title) => ({ key: title, level: 'warning', title });

function running(saved) {
  const sent = { 'webhook 1': [], 'webhook 2': [] };
  const down = new Set();
  async function send(channel, { subject }) {
    if (down.has(channel)) throw new Error('down');
    sent[channel].push(subject);
  }
  const ports = {
    channels,
    send,
    stored: { read: async () => saved },
    now: Date.now,
    explain: String,
    log,
  };
  const alerting = new Alerting(ports, monitor);
  const stop = new AbortController();
  for (const to of channels)
    void alerting.keepSending(new Loop(1000, stop.signal, log), to, () => true);
  onTestFinished(() => stop.abort());
  return { alerting, sent, down };
}

it('retries each webhook on its own, and keeps the latest 40 alerts for each', async () => {
  const { alerting, sent, down } = running();
  down.add('webhook 1');
  for (let n = 1; n <= 41; n++) alerting.consider({ now: Date.now(), problems: [warning(`${n}`)] });
  await until(() => sent['webhook 2'].length === 40);
  expect(sent['webhook 1']).toEqual([]);
  down.clear();
  await until(() => alerting.state.unsent.length === 0);
  expect(sent['webhook 1']).toEqual(sent['webhook 2']);
  expect(sent['webhook 2'].at(-1)).toBe('[amba-twitter] 41');
});

it('sends what release 1.0.0 left unsent for its one webhook', async () => {
  const unsent = [{ channel: 'webhook', alert: { at: Date.now(), subject: 'old' } }];
  const { alerting, sent } = running({ changedAt: 1, incidents: NO_INCIDENTS, unsent });
  await alerting.load();
  await until(() => alerting.state.unsent.length === 0);
  expect(sent).toEqual({ 'webhook 1': ['old'], 'webhook 2': ['old'] });
});
