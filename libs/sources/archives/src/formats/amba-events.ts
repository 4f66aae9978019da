import { asObject, isObject, isTweetData, parseTime } from '@amba/tweets';
import type { ArchiveFormat } from './format.ts';
import { textOf } from './values.ts';

export const ambaEvents: ArchiveFormat = {
  name: 'amba-events',
  recognises: ({ subj }) => isObject(subj) && isTweetData(subj.data),
  read({ subj, timestamp }, reader) {
    const { includes, matching_rules, ...data } = asObject(asObject(subj).data);
    reader.tweet({ data, includes, matching_rules }, { receivedAt: parseTime(textOf(timestamp)) });
  },
};
