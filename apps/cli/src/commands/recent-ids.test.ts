import { expect, test } from 'vitest';
import { RecentIds } from './recent-ids.ts';

function remembersAfter(earlier, later) {
  const recent = new RecentIds(3);
  for (let at = 0; at < earlier; at++) recent.isRepeat(`earlier ${at}`);
  expect(recent.isRepeat('id')).toBe(false);
  for (let at = 0; at < later; at++) recent.isRepeat(`later ${at}`);
  return recent.isRepeat('id');
}

test.each([0, 1, 2, 3, 4])('an id after %i others lasts one window and not two', (earlier) => {
  const remembered = [0, 1, 2, 3, 6].map((later) => remembersAfter(earlier, later));
  expect(remembered).toEqual([true, true, true, true, false]);
});
