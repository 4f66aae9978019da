import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tempDir, workspaceRoot } from '@amba/testing';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { filesFor } from '../../docker/project-files.ts';

/** Each text may name the project's folder as PROJECT. */
async function shared(files, variables = {}) {
  const project = tempDir();
  const place = (text) => text.replaceAll('PROJECT', project);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), place(text));
  }
  const placed = JSON.parse(place(JSON.stringify(variables)));
  const of = async (role) => (await filesFor(role, project, placed)).sort();
  return { fetcher: await of('fetcher'), parser: await of('parser') };
}

it('gives a parser its module with all that it imports and reads, but no secret', async () => {
  const files = {
    'amba-twitter.yaml': 'outputs: {own: {module: PROJECT/own.mjs, tags: [lists]}}',
    'own.mjs': `import { readFileSync } from 'node:fs';
      import 'small';
      readFileSync(new URL('./lists/dois.csv', import.meta.url));
      readFileSync('PROJECT/.env'), readFileSync('PROJECT/token');`,
    'node_modules/small/index.js': '',
    'node_modules/unused/index.js': '',
    'lists/dois.csv': '',
    'lists/other.csv': '',
    '.env': '',
    token: '',
  };
  expect(await shared(files, { TWITTER_BEARER_TOKEN_FILE: 'PROJECT/token' })).toEqual({
    fetcher: ['amba-twitter.yaml', 'token'],
    parser: ['amba-twitter.yaml', 'lists/dois.csv', 'node_modules/small/index.js', 'own.mjs'],
  });
});

it('gives a worker the file of its own variable, though a withheld one names it too', async () => {
  const variables = { REDIS_TLS_CA_FILE: 'PROJECT/ca.pem', KAFKA_TLS_CA_FILE: 'PROJECT/ca.pem' };
  expect((await shared({ 'ca.pem': '' }, variables)).fetcher).toEqual(['ca.pem']);
});

it('follows AMBA_CONFIG, from which relative paths start', async () => {
  const files = { 'amba-twitter.yaml': '', 'b/other.yaml': 'module: own.mjs', 'b/own.mjs': '' };
  const { parser } = await shared(files, { AMBA_CONFIG: 'PROJECT/b/other.yaml' });
  expect(parser).toEqual(['b/other.yaml', 'b/own.mjs']);
});

it('passes on broken settings and a broken module, for the workers to report', async () => {
  const files = { 'amba-twitter.yaml': `a: own.mjs\nb: ${'x'.repeat(9000)}\nc: [`, 'own.mjs': '(' };
  expect((await shared(files)).parser).toEqual(['amba-twitter.yaml', 'own.mjs']);
});

it("shares a variable's file with exactly the workers that services.yaml gives the variable", async () => {
  const text = readFileSync(join(workspaceRoot(), 'docker/services.yaml'), 'utf8');
  const { services } = parse(text, { merge: true });
  const names = Object.keys({ ...services.fetcher.environment, ...services.parser.environment })
    .concat('REDIS_TLS_CA_FILE', 'REDIS_URL_FILE')
    .filter((name) => name.endsWith('_FILE'));
  const result = await shared(
    Object.fromEntries(names.map((name) => [name, ''])),
    Object.fromEntries(names.map((name) => [name, `PROJECT/${name}`])),
  );
  for (const role of ['fetcher', 'parser']) {
    expect(result[role]).toEqual(
      names.filter((name) => !(name in services[role].environment)).sort(),
    );
  }
});
