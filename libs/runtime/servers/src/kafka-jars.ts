import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { ensurePrograms } from './programs.ts';
import { run } from './run.ts';

export const DEFAULT_KAFKA_VERSION = '4.4.0';
const COPY_DEPENDENCIES =
  'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';

/** The broker's artifact has no logger of its own; slf4j-simple matches the slf4j-api that it uses. */
const pomFor = (version: string): string => `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>amba-twitter</groupId>
  <artifactId>local-kafka</artifactId>
  <version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${version}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <version>1.7.36</version>
    </dependency>
  </dependencies>
</project>`;

/** Installs what the broker needs, and returns the folder of its jars in the user's cache. */
export async function ensureKafka(
  version = DEFAULT_KAFKA_VERSION,
  signal?: AbortSignal,
): Promise<string> {
  await ensurePrograms(['java', 'maven'], signal);
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'amba-twitter');
  const jars = join(cache, `kafka-${version}`);
  if (existsSync(jars)) return jars;

  console.error(`Fetching Apache Kafka ${version} into ${jars}. This happens once.`);
  await mkdir(cache, { recursive: true });
  const draft = await mkdtemp(`${jars}-draft-`);
  try {
    const pom = join(draft, 'pom.xml');
    await writeFile(pom, pomFor(version));
    await run('fetch Apache Kafka', ['mvn', '-B', '-q', '-f', pom, COPY_DEPENDENCIES], { signal });
    // The folder appears whole or not at all. If another process was quicker, its copy stays.
    await rename(join(draft, 'target', 'dependency'), jars).catch((error: unknown) => {
      if (!existsSync(jars)) throw error;
    });
    return jars;
  } finally {
    await rm(draft, { recursive: true, force: true, maxRetries: 3 });
  }
}
