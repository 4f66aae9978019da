import { expect, it } from 'vitest';
import { announcedFailure, refusal } from './failures.ts';

const type = (name, host = 'api.x.com') => `https://${host}/2/problems/${name}`;
const connection = (connection_issue) => ({ title: 'ConnectionException', connection_issue });

it.each([
  [
    400,
    { errors: [{ message: 'bad field' }], type: type('invalid-request') },
    'invalid-request',
    true,
  ],
  [401, { title: 'Unauthorized', type: 'about:blank' }, 'unauthorized', true],
  [402, { type: type('credits-depleted') }, 'credits', true],
  [402, { title: 'CreditsDepleted', type: type('credits', 'api.twitter.com') }, 'credits', true],
  [403, { reason: 'client-not-enrolled' }, 'forbidden', true],
  [409, connection('RuleConfigurationIssue'), 'no-rules', true],
  [420, '', 'rate-limit', false],
  [429, connection('TooManyConnections'), 'connection-limit', false],
  [429, { title: 'UsageCapExceeded' }, 'usage-cap', true],
  [429, { errors: [{ code: 88, message: 'Rate limit exceeded' }] }, 'rate-limit', false],
  [429, connection('SomethingNew'), 'rate-limit', false],
  [503, connection('ProvisioningSubscription'), 'provisioning', false],
  [503, '<html>busy</html>', 'server', false],
  [500, { errors: [null, 7], type: 3 }, 'server', false],
  [302, undefined, 'server', false],
])('HTTP %i with %j is %s', (status, body, kind, blocking) => {
  expect(refusal(status, body).trouble).toMatchObject({ kind, blocking });
});

it('heeds the reset time only of a real rate limit', () => {
  expect(refusal(429, {}, 5000).resetAt).toBe(5000);
  expect(refusal(429, { title: 'UsageCapExceeded' }, 5000).resetAt).toBeUndefined();
});

it.each([
  [{ errors: [{ type: type('operational-disconnect'), disconnect_type: 'X' }] }, 'disconnect'],
  [{ errors: [{ type: type('operational-disconnect', 'api.twitter.com') }] }, 'disconnect'],
  [connection('TooManyConnections'), 'connection-limit'],
  [{ errors: [{ title: 'Not Found Error', type: type('resource-not-found') }] }, undefined],
  [{ limit: { track: 5 } }, undefined],
  [null, undefined],
])('inside the stream, %j announces %s', (message, kind) => {
  expect(announcedFailure(message)?.kind).toBe(kind);
});
