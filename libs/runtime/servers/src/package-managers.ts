export type Program = 'redis' | 'java' | 'maven' | 'kcat' | 'chromium';

export interface PackageManager {
  readonly command: string;
  /** Shell commands; the names of the packages follow the last one. */
  readonly steps: readonly string[];
  readonly needsRoot: boolean;
  readonly packages: Readonly<Record<Program, string>>;
}

const USUAL_NAMES = { redis: 'redis', maven: 'maven', kcat: 'kcat', chromium: 'chromium' };

export const PACKAGE_MANAGERS: readonly PackageManager[] = [
  {
    command: 'apt-get',
    steps: ['apt-get update', 'apt-get install -y --no-install-recommends'],
    needsRoot: true,
    packages: { ...USUAL_NAMES, redis: 'redis-server', java: 'default-jre-headless' },
  },
  {
    command: 'dnf',
    steps: ['dnf install -y'],
    needsRoot: true,
    packages: { ...USUAL_NAMES, java: 'java-latest-openjdk-headless' },
  },
  {
    command: 'brew',
    steps: ['brew install'],
    needsRoot: false,
    packages: { ...USUAL_NAMES, java: 'temurin' },
  },
];

/** The shell line that installs these programs. `sudo` is how to become root, or empty for root. */
export function installLine(
  manager: PackageManager,
  programs: readonly Program[],
  sudo: string,
): string {
  const steps = manager.steps.map((step) => (manager.needsRoot && sudo ? `${sudo} ${step}` : step));
  return [steps.join(' && '), ...programs.map((program) => manager.packages[program])].join(' ');
}
