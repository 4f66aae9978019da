import { isObject, objectsIn, type JsonObject } from './json.ts';

/** What a record without tweets can be. A closed set, so that counting by kind stays bounded. */
export type Notice =
  | 'disconnect'
  | 'error'
  | 'delete'
  | 'limit'
  | 'warning'
  | 'withheld'
  | 'scrub-geo'
  | 'compliance'
  | 'empty-page'
  | 'not-tweets'
  | 'unavailable'
  | 'activity-streams'
  | 'unknown';

const NOTICE_BY_KEY: Record<string, Notice> = {
  disconnect: 'disconnect',
  connection_issue: 'disconnect',
  delete: 'delete',
  limit: 'limit',
  warning: 'warning',
  status_withheld: 'withheld',
  user_withheld: 'withheld',
  scrub_geo: 'scrub-geo',
  action: 'compliance',
  postedTime: 'activity-streams',
  data: 'not-tweets',
  screen_name: 'not-tweets',
  username: 'not-tweets',
  errors: 'error',
  title: 'error',
  meta: 'empty-page',
};

export function noticeOf(record: JsonObject): Notice {
  if (objectsIn(record.errors).some(isDisconnect)) return 'disconnect';
  if (Array.isArray(record.data) && record.data.length === 0) return 'empty-page';
  return Object.entries(NOTICE_BY_KEY).find(([key]) => record[key] != null)?.[1] ?? 'unknown';
}

function isDisconnect(error: JsonObject): boolean {
  return (
    error.title === 'operational-disconnect' ||
    'disconnect_type' in error ||
    'connection_issue' in error
  );
}

/** Tells a tweet in `data` from the users, lists, counts and direct messages that X also puts there. */
export function isTweetData(data: unknown): data is JsonObject {
  if (!isObject(data) || 'event_type' in data) return false;
  return 'text' in data || ('id' in data && !('name' in data));
}
