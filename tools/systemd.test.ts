import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { workspaceRoot } from '@amba/testing';
import { expect, it } from 'vitest';

const hasSystemd = spawnSync('systemd-analyze', ['--version']).status === 0;

// A mistyped setting is only a warning, so the output must be empty too.
it.runIf(hasSystemd).each(['amba-twitter', 'amba-twitter@parser-2'])(
  'systemd accepts %s',
  (unit) => {
    const file = join(workspaceRoot(), 'systemd', `${unit}.service`);
    const args = ['verify', '--recursive-errors=no', file];
    const { status, stderr } = spawnSync('systemd-analyze', args, { encoding: 'utf8' });
    expect([status, stderr]).toEqual([0, '']);
  },
);
