import { expect, test } from 'vitest';
import { judgeApplicant } from './admission.ts';

const first = {
  ...{ key: 'k', pipeline: 'made-up', named: false, roles: ['fetcher', 'parser'] },
  ...{ host: 'a', dataDir: '/srv/one', folderId: 'one', hasFile: true, invocation: 'plain' },
  ...{ token: 't', rules: ['papers'], ruleTags: ['papers'], outputs: ['events'] },
};
const elsewhere = { host: 'b', dataDir: '/srv/two', folderId: 'two' };
const newContainer = { host: 'b', folderId: 'two' };
const changed = { rules: ['cats'], ruleTags: ['cats'], outputs: ['cats.txt'], token: 'u' };
const bare = { hasFile: false, rules: [], ruleTags: [], outputs: ['default'], token: undefined };

test.each([
  ['the same folder, with everything changed', 'admit', changed],
  ['its volume in a new container', 'admit', { ...changed, host: 'b' }],
  ['its emptied data folder', 'admit', { ...changed, folderId: 'new' }],
  ['its folder, moved', 'admit', { ...changed, dataDir: '/moved' }],
  ['a copy of its folder while it runs', 'other-pipeline', { ...changed, dataDir: '/copy' }, true],
  ['other flags once it has stopped', 'admit', { ...changed, invocation: 'flags' }],
  ['other flags while it runs', 'rival', { ...changed, invocation: 'flags' }, true],
  ['an edited file while it runs', 'admit', changed, true],
  ['another host with the same settings', 'admit', elsewhere, true],
  ['a parser there, which has no token', 'admit', { ...elsewhere, token: undefined }],
  ['another host with other rules', 'other-pipeline', { ...elsewhere, rules: ['cats'] }],
  ['another host with other outputs', 'other-pipeline', { ...elsewhere, outputs: ['cats.txt'] }],
  ['another host with another token', 'other-pipeline', { ...elsewhere, token: 'u' }],
  ['another host that gives its name', 'admit', { ...elsewhere, ...changed, named: true }],
  ['a new container with an edited rule', 'admit', { ...newContainer, rules: ['more papers'] }],
  ['a new container with a new token', 'admit', { ...newContainer, token: 'u' }],
  ['a container of another project', 'other-pipeline', { ...newContainer, ...changed }],
  ['a worker in the wrong folder', 'no-file', { ...elsewhere, ...bare }],
  ['its own folder without the file or its copy', 'no-file', bare],
  ['its own folder without a file on purpose', 'admit', { ...bare, declinesFile: true }],
])('%s: %s', (_, verdict, differences, running = false) => {
  const admission = judgeApplicant({ ...first, ...differences }, [first], running ? [first] : []);
  expect(admission.verdict).toBe(verdict);
});

test('a host that has yet to get the first settings file comes back', () => {
  const behind = { ...first, ...elsewhere, ...bare };
  expect(judgeApplicant(behind, [first, behind], [first]).verdict).toBe('admit');
});

test('two names are two pipelines, whatever their settings', () => {
  const other = { ...first, ...elsewhere, named: true, pipeline: 'other' };
  expect(judgeApplicant(other, [{ ...first, named: true }], []).verdict).toBe('other-pipeline');
});
