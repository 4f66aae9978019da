import { UserError } from '@amba/common';
import { asObject, parseJson } from '@amba/tweets';
import { REMOVING, SCRUB_GEO, type Deletion } from './deletion.ts';

export interface Answer {
  readonly deletions: Deletion[];
  /** Lines whose action or reason X has not documented. Their tweets stay. */
  readonly unknown: number;
}

/** A job that will never give a usable answer. */
export class JobError extends UserError {}

const REASONS = [...REMOVING, SCRUB_GEO] as const;

/**
 * Reads the result of a job. One line that is no JSON object, or that names a tweet which we did not
 * ask about, shows that this is not the answer to our question, so none of it is believed.
 */
export function readAnswer(lines: readonly Buffer[], asked: ReadonlySet<string>): Answer {
  const deletions: Deletion[] = [];
  let unknown = 0;
  for (const [index, line] of lines.entries()) {
    if (line.length === 0) continue;
    const { id, action, reason: given, redacted_at } = objectIn(line);
    if (typeof id !== 'string') throw odd(index, 'names no tweet');
    if (!asked.has(id)) throw odd(index, 'names a tweet that was not asked about');
    // The tweet was edited, and its new version has an id of its own.
    if (action === 'rehydrate') continue;
    const reason = reasonOf(action, given);
    const deletedAt = typeof redacted_at === 'string' ? Date.parse(redacted_at) : NaN;
    if (reason) deletions.push({ id, reason, deletedAt: deletedAt || undefined });
    else unknown++;
  }
  return { deletions, unknown };
}

/** X has given the loss of a place both as an action and as a reason for "delete". */
function reasonOf(action: unknown, reason: unknown): Deletion['reason'] | undefined {
  if (action === SCRUB_GEO) return SCRUB_GEO;
  return action === 'delete' ? REASONS.find((known) => known === reason) : undefined;
}

function objectIn(line: Buffer): Record<string, unknown> {
  try {
    return asObject(parseJson(line).value);
  } catch {
    return {};
  }
}

const odd = (index: number, fault: string): JobError =>
  new JobError(`line ${index + 1} of X's answer ${fault}, so none of that answer was used`);
