import type { Incident, Problem, Sample, Status } from '@amba/health';

/** What the monitor knows, for its page, metrics and health check. */
export interface View {
  /** When the monitor last looked; 0 before its first look. */
  at: number;
  healthy: boolean;
  problems: Problem[];
  /** Absent while Redis does not answer. */
  status?: Status;
  /** Open incidents and then closed ones, each newest first. */
  incidents: Incident[];
  /** Oldest first. */
  samples: Sample[];
}

/** A view as it is served. Only the monitor has the clock to tell how old it is. */
export interface DatedView extends View {
  ageMs: number;
  /** The monitor's next look is overdue, so nothing here may be taken for the present. */
  stale: boolean;
}
