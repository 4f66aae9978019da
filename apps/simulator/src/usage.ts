import { DAY } from '@amba/common';
import * as z from 'zod';
import { listOf } from './fields.ts';
import { accept } from './replies.ts';

const MAX_DAYS = 90;
const usageQuery = z.strictObject({
  days: z.coerce.number().int().min(1).max(MAX_DAYS).default(7),
  'usage.fields': listOf(`cap_reset_day daily_client_app_usage daily_project_usage project_cap
    project_id project_usage`),
});

const startOfToday = (): number => new Date().setUTCHours(0, 0, 0, 0);

/** Billed tweets by UTC day, against a cap that starts anew on the first of the month. */
export class Usage {
  private readonly byDay = new Map<number, number>();

  constructor(private readonly cap: number) {}

  add(count: number): void {
    const today = startOfToday();
    this.byDay.set(today, (this.byDay.get(today) ?? 0) + count);
    this.byDay.delete(today - MAX_DAYS * DAY);
  }

  set(count: number): void {
    this.byDay.clear();
    this.add(count);
  }

  get thisMonth(): number {
    const firstDay = new Date(startOfToday()).setUTCDate(1);
    return this.since(firstDay).reduce((sum, [, count]) => sum + count, 0);
  }

  get isCapped(): boolean {
    return this.thisMonth >= this.cap;
  }

  report(query: unknown): object {
    const { days } = accept(usageQuery, query);
    const usage = this.since(Date.now() - days * DAY).map(([day, count]) => ({
      date: new Date(day).toISOString(),
      usage: String(count),
    }));
    return {
      data: {
        project_id: '1',
        project_cap: String(this.cap),
        project_usage: String(this.thisMonth),
        cap_reset_day: 1,
        daily_project_usage: { project_id: '1', usage },
        daily_client_app_usage: [{ client_app_id: '1', usage, usage_result_count: usage.length }],
      },
    };
  }

  private since(at: number): [day: number, count: number][] {
    return [...this.byDay].filter(([day]) => day >= at);
  }
}
