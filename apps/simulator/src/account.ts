import { describeError } from '@amba/common';
import { isDocumented, parseRule, standsAlone, termsOf } from '@amba/rules';
import type { AccountRule, Term } from '@amba/rules';
import * as z from 'zod';
import { accept, invalid, problem, problemType, Refused, type Reply } from './replies.ts';
import { activate, snowflake, type ActiveRule } from './tweet.ts';

const MAX_RULES = 1000;
const MAX_RULE_LENGTH = 1024;

export const newRules = z.array(z.strictObject({ value: z.string(), tag: z.string().optional() }));

const listQuery = z.strictObject({
  ids: z.string().optional(),
  max_results: z.coerce.number().int().min(1).max(1000).default(1000),
  pagination_token: z.coerce.number().int().min(0).default(0),
});
const changeQuery = z.strictObject({
  dry_run: z.stringbool().default(false),
  delete_all: z.stringbool().default(false),
});
const changeBody = z.strictObject({
  add: newRules.min(1).optional(),
  delete: z
    .strictObject({
      ids: z.array(z.string()).default([]),
      values: z.array(z.string()).default([]),
    })
    .refine(({ ids, values }) => ids.length + values.length > 0, 'names no rule')
    .optional(),
});

/** Why X would refuse this rule or search query, if it would. */
export function complaintAbout(
  text: string,
  maxLength: number,
  isAvailable: (term: Term) => boolean,
): string | undefined {
  if (text.length > maxLength) return `it is longer than ${maxLength} characters`;
  try {
    const tree = parseRule(text);
    const unknown = termsOf(tree).find((term) => !isAvailable(term));
    if (unknown) return `the operator of ${unknown.text} is not available here`;
    return standsAlone(tree) ? undefined : 'it needs a standalone term that is not negated';
  } catch (error) {
    return describeError(error);
  }
}

/** The account's rules, and the endpoints that list and change them. */
export class Account {
  /** Replaced and never altered, because the timeline keeps each tweet's rules. */
  rules: readonly ActiveRule[] = [];
  writes = 0;
  private serial = 0;

  get listed(): AccountRule[] {
    return this.rules.map((rule) => rule.listed);
  }

  list(query: unknown): object {
    const { ids, max_results: size, pagination_token: from } = accept(listQuery, query);
    const rules = this.listed.filter(({ id }) => ids?.split(',').includes(id) ?? true);
    const page = rules.slice(from, from + size);
    const next = from + size < rules.length ? String(from + size).padStart(16, '0') : undefined;
    return envelope(page, [], { result_count: page.length, next_token: next });
  }

  counts(): object {
    const app = { client_app_id: '1', rule_count: this.rules.length };
    return {
      data: {
        cap_per_client_app: String(MAX_RULES),
        cap_per_project: String(MAX_RULES),
        project_rules_count: String(this.rules.length),
        client_app_rules_count: app,
        all_project_client_apps: [app],
      },
    };
  }

  change(query: unknown, body: unknown): Reply {
    const { dry_run: dryRun, delete_all: deleteAll } = accept(changeQuery, query);
    const { add, delete: named } = accept(changeBody, body);
    if ([add, named, deleteAll].filter(Boolean).length !== 1) {
      invalid('add', 'Exactly one of add, delete and delete_all must be given.');
    }
    if (!dryRun) this.writes++;
    if (add) return this.add(add, dryRun);
    return this.delete(named ?? { ids: this.listed.map(({ id }) => id), values: [] }, dryRun);
  }

  add(wanted: z.output<typeof newRules>, dryRun: boolean): Reply {
    if (this.rules.length + wanted.length > MAX_RULES) {
      const detail = `An account may have at most ${MAX_RULES} rules.`;
      throw new Refused(problem(403, 'RulesCapExceeded', 'rule-cap', { detail }));
    }
    const rules = [...this.rules];
    const errors: object[] = [];
    for (const { value, tag } of wanted) {
      const id = rules.find(({ listed }) => listed.value === value)?.listed.id;
      const complaint = complaintAbout(value, MAX_RULE_LENGTH, isDocumented);
      if (id) {
        errors.push({ value, id, title: 'DuplicateRule', type: problemType('duplicate-rules') });
      } else if (complaint) {
        const type = problemType('invalid-rules');
        errors.push({ value, details: [complaint], title: 'UnprocessableEntity', type });
      } else rules.push(activate({ id: snowflake(Date.now(), this.serial++), value, tag }));
    }
    const created = rules.slice(this.rules.length).map((rule) => rule.listed);
    if (!dryRun) this.rules = rules;
    const [good, bad] = [created.length, errors.length];
    const summary = { created: good, not_created: bad, valid: good, invalid: bad };
    return { status: good > 0 ? 201 : 200, body: envelope(created, errors, { summary }) };
  }

  private delete({ ids, values }: { ids: string[]; values: string[] }, dryRun: boolean): Reply {
    const names = new Set([...ids, ...values]);
    const known = new Set(this.listed.flatMap(({ id, value }) => [id, value]));
    const kept = this.rules.filter(
      ({ listed }) => !names.has(listed.id) && !names.has(listed.value),
    );
    const errors = [...names]
      .filter((name) => !known.has(name))
      .map((value) => ({
        value,
        title: 'Invalid Request',
        detail: 'Rule does not exist',
        type: problemType('invalid-request'),
      }));
    const summary = { deleted: this.rules.length - kept.length, not_deleted: errors.length };
    if (!dryRun) this.rules = kept;
    return { status: 200, body: envelope([], errors, { summary }) };
  }
}

function envelope(data: object[], errors: object[], meta: object): object {
  return {
    ...(data.length > 0 && { data }),
    meta: { sent: new Date().toISOString(), ...meta },
    ...(errors.length > 0 && { errors }),
  };
}
