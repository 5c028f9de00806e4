import { expect, test } from '@jest/globals';
import { Processes } from './processes.ts';

// Only names that do not exist, so that this test is harmless even without the check.
test.each(['brupop-no-such-folder', '/brupop-no-such-folder', '/tmp/../brupop-no-such-folder'])(
  '%s is refused as a path to remove',
  (path) => expect(() => new Processes([path])).toThrow('is not a temporary path'),
);
