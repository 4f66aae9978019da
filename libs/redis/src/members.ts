import type { Role } from '@amba/health';
import { lua, type Connection } from './connection.ts';
import { KEYS } from './keys.ts';

/** What a supervisor leaves in Redis, so that its pipeline can be told from another. */
export interface Member {
  /** The same whenever the same command is started in the same place. */
  key: string;
  /** The pipeline's name, which is made up unless `named`. */
  pipeline: string;
  named: boolean;
  roles: Role[];
  host: string;
  dataDir: string;
  folderId?: string;
  hasFile: boolean;
  /** The rest are digests. This one is of the flags, and of which settings file was chosen. */
  invocation: string;
  token?: string;
  rules: string[];
  ruleTags: string[];
  outputs: string[];
}

/** Containers that keep no data folder are new members at every start. */
const MOST_MEMBERS = 100;

const SAVE = lua(`
local known, key, member = tonumber(ARGV[1]), ARGV[2], ARGV[3]
if known == 0 and redis.call('LLEN', '${KEYS.members}') > 0 then return 0 end
for _, json in ipairs(redis.call('LRANGE', '${KEYS.members}', 0, -1)) do
  if cjson.decode(json).key == key then redis.call('LREM', '${KEYS.members}', 0, json) end
end
redis.call('LPUSH', '${KEYS.members}', member)
redis.call('LTRIM', '${KEYS.members}', 0, ${MOST_MEMBERS - 1})
return 1`);

/** The one that joined or changed last comes first. */
export async function readMembers(redis: Connection): Promise<Member[]> {
  const members = await redis.run((client) => client.lrange(KEYS.members, 0, -1));
  return members.map((json) => JSON.parse(json) as Member);
}

/** `known` is what was read before. False if that was nobody, and another has come first since. */
export async function saveMember(
  redis: Connection,
  member: Member,
  known: Member[],
): Promise<boolean> {
  return (await redis.script(SAVE, [known.length, member.key, JSON.stringify(member)])) === 1;
}
