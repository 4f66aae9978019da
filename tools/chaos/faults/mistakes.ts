import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '@amba/testing';
import { snowflake } from '../../../apps/simulator/src/tweet.ts';
import { signalAll } from '../processes.ts';
import type { Rig } from '../rig.ts';
import type { Fault, Scene } from './fault.ts';
import { started } from './workers.ts';

/** X sends a tweet whose text makes the user's module misbehave. */
function poison(text: 'exit' | 'spin' | 'reject'): Fault {
  return {
    needs: ['x'],
    times: 2,
    blameless: true,
    async strike({ rig: { x, poisoned } }) {
      const { connected, rules } = await x.stats();
      if (!connected || rules.length === 0) return false;
      const postedAt = Date.now();
      // The simulator numbers its own tweets upwards from the seed.
      const id = snowflake(postedAt, 2 ** 22 - 1 - poisoned.length);
      const line = JSON.stringify({
        data: { id, text, author_id: '1', created_at: new Date(postedAt).toISOString() },
        includes: { users: [{ id: '1', name: 'Poison', username: 'poison' }] },
        matching_rules: [{ id: rules[0]!.id, tag: rules[0]!.tag }],
      });
      const sent = await x.sendLines([line]).then(
        () => true,
        () => false,
      );
      if (sent) poisoned.push({ id, postedAt, sent, searchable: false });
      return sent;
    },
  };
}

/** As another user of the token would, through X's own API. */
async function deleteRules({ x }: Rig, values: string[]): Promise<void> {
  const response = await fetch(`${x.url}/2/tweets/search/stream/rules`, {
    method: 'POST',
    headers: { authorization: `Bearer ${x.token}` },
    body: JSON.stringify({ delete: { values } }),
  });
  if (!response.ok) throw new Error(`The rules were not deleted: ${await response.text()}`);
}

async function deleteSomeRules({ rig, pick }: Scene): Promise<boolean | void> {
  const values = (await rig.x.stats()).rules.map(({ value }) => value);
  return values.length > 0 && deleteRules(rig, pick([values, [pick(values)]]));
}

/** The rule is made narrower, so whatever is posted meanwhile is still a tweet that we asked for. */
async function changeRule({ rig, pick, hold }: Scene): Promise<boolean | void> {
  const { rules } = await rig.x.stats();
  if (rules.length === 0) return false;
  const { value, tag } = pick(rules);
  const narrower = `(${value}) lang:en`;
  await deleteRules(rig, [value]);
  await rig.x.addRules([{ value: narrower, tag }]);
  await hold();
  // The collector puts its own rule back, and leaves this one to whoever made it.
  await deleteRules(rig, [narrower]);
}

/** A worker is restarted by its supervisor, and a whole parser is started, while the file is away. */
async function loseSettings({ rig, pick, hold }: Scene): Promise<void> {
  const path = join(rig.pipeline.folder, 'amba-twitter.yaml');
  const { workerPid } = pick([...rig.crew]);
  renameSync(path, `${path}.away`);
  signalAll(workerPid ? [workerPid] : [], 'SIGKILL');
  const stray = await rig.hire('parser');
  rig.crew.delete(stray);
  await started(stray);
  await hold();
  await stray.stop();
  await until(() => [...rig.crew].every((member) => member.workerPid));
  renameSync(`${path}.away`, path);
}

export const MISTAKES = {
  'the module exits': poison('exit'),
  'the module spins': poison('spin'),
  'the module rejects': poison('reject'),
  'rules are deleted': { needs: ['x'], times: 1, strike: deleteSomeRules },
  'a rule is changed': { needs: ['x'], times: 1, strike: changeRule },
  'a restart without the YAML': { needs: ['crew'], times: 1, strike: loseSettings },
} satisfies Record<string, Fault>;
