import { expect, test } from '@jest/globals';
import { authorityFiles, bundleOf, holdingsOf, servingFiles, servingName } from './holdings.ts';
import { createAuthority, issueServing } from './issue.ts';

const now = Date.UTC(2027, 0, 1);
const [current, other] = [await createAuthority(60_000, now), await createAuthority(60_000, now)];
const ca = authorityFiles({ current });
const signer = holdingsOf({ ca }, 'ns').authorities!.current;
const serving = servingFiles(await issueServing(signer, [servingName('ns')], 120_000, now), signer);

test('what was issued reads back, ends with its CA, and knows its issuer without the CA Secret', () => {
  expect(holdingsOf({ serving }, 'ns').serving).toMatchObject({ notAfter: now + 60_000, issuer: { pem: current.pem } });
});

test('a rotation under way reads back', () => {
  const authorities = { current: { ...signer, ...other }, previous: signer, publishedAt: now };
  expect(holdingsOf({ ca: authorityFiles(authorities) }, 'ns').authorities).toEqual(authorities);
});

test.each([
  ['the wrong key', { ...serving, 'tls.key': other.key }, 'ns'],
  ['a cut-off certificate', { ...serving, 'tls.crt': serving['tls.crt']!.slice(0, 200) }, 'ns'],
  ['the name of another namespace', serving, 'elsewhere'],
])('a serving certificate with %s counts as missing', (_, files, namespace) => {
  expect(holdingsOf({ ca, serving: files }, namespace).serving).toBeUndefined();
});

test.each([
  ['the wrong key', { ...ca, 'ca.key': other.key }],
  ['a certificate that is no CA', { 'ca.crt': serving['tls.crt'], 'ca.key': serving['tls.key'] }],
])('a CA with %s counts as missing', (_, files) => {
  expect(holdingsOf({ ca: files }, 'ns').authorities).toBeUndefined();
});

test('a bundle may have CRLF and comments, but not a broken certificate', () => {
  expect(bundleOf(`# ours\n${current.pem}${other.pem}`.replaceAll('\n', '\r\n'))).toHaveLength(2);
  expect(bundleOf(current.pem.slice(0, 100) + other.pem)).toEqual([]);
});
