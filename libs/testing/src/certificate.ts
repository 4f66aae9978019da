import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { tempDir } from './folders.ts';

/** The paths of a new key and its self-signed certificate for 127.0.0.1, both PEM. */
export function selfSigned(folder = tempDir()): { key: string; cert: string } {
  const request = 'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -days 2 -subj /CN=test';
  const args = [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', args, { cwd: folder, stdio: 'ignore' });
  return { key: join(folder, 'key'), cert: join(folder, 'cert') };
}
