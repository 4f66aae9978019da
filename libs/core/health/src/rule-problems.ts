import { DAY, isoDate, isoSeconds } from '@amba/common';
import type { Heartbeat } from './heartbeat.ts';
import { when, type Problem } from './problem.ts';

const TO_DELETE =
  'See "amba-twitter rules list", and remove a rule with "amba-twitter rules delete ID".';

/** What others have done to the account's rules. Each kind is said at most once a day. */
export function ruleProblems({ rules }: Heartbeat, now: number): Problem[] {
  if (!rules) return [];
  const { added, deleted, strays } = rules;
  return [
    ...when(deleted && now - deleted.at < DAY, () => ({
      key: `rules:deleted:${isoDate(deleted!.at)}`,
      level: 'warning',
      title: 'Someone else has deleted rules',
      detail:
        `At ${isoSeconds(deleted!.at)} these were gone from the account: ${deleted!.tags.join(', ')}. ` +
        (deleted!.restored
          ? 'Those that this pipeline applied were put back, and their missed time is a gap.'
          : 'This pipeline did not apply them, so they were not put back.'),
      remedy: 'Find what else uses this token, and give it an X app of its own.',
    })),
    ...when(added && now - added.at < DAY && strays.length === 0, () => ({
      key: `rules:added:${isoDate(added!.at)}`,
      level: 'warning',
      title: 'Someone else has added rules',
      detail: `At ${isoSeconds(added!.at)} these were new, and X bills their tweets: ${added!.tags.join(', ')}.`,
      remedy: TO_DELETE,
    })),
    ...when(strays.length > 0, () => ({
      key: 'rules:strays',
      level: 'warning',
      title: "The account has another pipeline's rules",
      detail: `Their tweets arrive here and are billed: ${strays.join(', ')}.`,
      remedy: TO_DELETE,
    })),
  ];
}
