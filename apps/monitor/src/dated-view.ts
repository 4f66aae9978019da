import type { View } from './view.ts';

/** A view as it is served. Only the monitor has the clock to tell how old it is. */
export interface DatedView extends View {
  ageMs: number;
  /** The monitor's next look is overdue, so nothing here may be taken for the present. */
  stale: boolean;
}
