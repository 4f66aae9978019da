import type { Incident, Problem, Status } from '@amba/health';
import type { Sample } from '@amba/redis';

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
