import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { distPath, tempDir } from '@amba/testing';
import { line, rig } from '../../../../libs/outputs/collection/src/collection.fixture.ts';

test("the file's name chooses the form, and the collection is never replaced", async () => {
  const cwd = tempDir();
  const { path, store } = await rig(join(cwd, 'c.sqlite'));
  await store([line(1), line(2), line(3)]);
  const report = (...args) =>
    spawnSync(
      process.execPath,
      [distPath('amba-twitter'), 'report', '--collection', path, ...args],
      {
        cwd,
        env: {},
        encoding: 'utf8',
      },
    );

  expect(report().stdout).toMatch(/^# Collection report[^]* held 3 tweets /);
  expect(JSON.parse(report('--json', '--since=2027-01-01T00:00:02Z').stdout).tweets.total).toBe(2);
  expect(report('--file=r.HTML')).toMatchObject({ status: 0, stdout: '' });
  expect(readFileSync(join(cwd, 'r.HTML'), 'utf8')).toMatch(/^<!doctype[^]* held 3 tweets /);
  expect(report('--file=r.pdf')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('not .pdf'),
  });
  expect(report('--file=c.sqlite').stderr).toContain('is the collection');
}, 60_000);
