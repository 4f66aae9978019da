// Installs the system programs that the tests and tools need, and those named as arguments.
import { describeError } from '@amba/common';
import { ensureKafka, ensurePrograms, type Program } from '@amba/servers';

try {
  await ensurePrograms(['redis', 'java', 'maven', 'kcat', ...(process.argv.slice(2) as Program[])]);
  await ensureKafka();
} catch (error) {
  console.error(describeError(error));
  process.exitCode = 1;
}
