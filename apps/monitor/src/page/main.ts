import { SECOND } from '@amba/common';
import { render } from 'lit-html';
import type { DatedView } from '../view.ts';
import { headlineOf, learn, type Knowledge } from './knowledge.ts';
import { layout } from './layout.ts';

const POLL_MS = 2 * SECOND;
/** Longer than the monitor waits for Redis by default. */
const PATIENCE_MS = 8 * SECOND;

async function fetchView(): Promise<DatedView | undefined> {
  const response = await fetch('status.json', { signal: AbortSignal.timeout(PATIENCE_MS) });
  return response.ok ? ((await response.json()) as DatedView) : undefined;
}

async function refresh(before: Knowledge): Promise<void> {
  const known = learn(before, await fetchView().catch(() => undefined));
  setTimeout(() => void refresh(known), POLL_MS);
  document.title = `${headlineOf(known).title} · amba-twitter`;
  render(layout(known), document.body);
}

void refresh({ contact: false });
