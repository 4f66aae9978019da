import { tempDir } from './folders.ts';
import { offerSharedKafka } from './shared-kafka.ts';

/** Runs once before the test processes start, and returns what runs after them. */
export default function setUp(): Promise<() => Promise<void>> {
  // Test processes are ended by a signal and cannot tidy up, so their files go in a folder of ours.
  process.env.TMPDIR = tempDir();
  return offerSharedKafka();
}
