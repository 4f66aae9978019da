import { duration, isoSeconds } from '@amba/common';
import type { Incident, News } from './incidents.ts';

export interface Alert extends News {
  kind: 'opened' | 'reminder' | 'recovered';
  at: number;
  subject: string;
  text: string;
}

export function compose(news: News, now: number): Alert {
  const { opened, recovered, standing } = news;
  const kind = opened.length > 0 ? 'opened' : recovered.length > 0 ? 'recovered' : 'reminder';
  const prefix = { opened: '', recovered: 'Recovered: ', reminder: 'Still open: ' }[kind];
  const subjects = { opened, recovered, reminder: standing }[kind];
  const more = subjects.length > 1 ? ` (and ${subjects.length - 1} more)` : '';
  const paragraphs = [
    ...opened.map((incident) => account(incident, `Since ${isoSeconds(incident.openedAt)}`)),
    ...recovered.map(({ title, openedAt, goneAt = now }) => {
      const times = `It began at ${isoSeconds(openedAt)} and lasted ${duration(goneAt - openedAt)}`;
      return `Recovered: ${title}\n${times}. Tweets have been delivered since.`;
    }),
    ...standing.map((incident) =>
      account(incident, `Still open after ${duration(now - incident.openedAt)}`),
    ),
  ];
  const subject = `[amba-twitter] ${prefix}${subjects[0]?.title}${more}`;
  return { ...news, kind, at: now, subject, text: `${paragraphs.join('\n\n')}\n` };
}

function account({ title, detail, latest = detail, remedy }: Incident, time: string): string {
  return `${title}\n${time}. ${latest}\n${remedy}`;
}
