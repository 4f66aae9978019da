/** Something that a person should know. */
export interface Problem {
  /** The same problem always has the same key, which is what keeps it to one alert. */
  key: string;
  /** An alarm means that tweets are at risk: it has reminders and a recovery. A warning is said once. */
  level: 'alarm' | 'warning';
  title: string;
  detail: string;
  /** What was done, or what to do. */
  remedy: string;
  /** The output that must deliver again before this is over. Otherwise any will do. */
  output?: string;
  /** Alert only if it lasts this long. */
  graceMs?: number;
  /** Worth an alert, though it is over and the pipeline is healthy. */
  over?: boolean;
  /** Not healthy, but expected to pass by itself. It is shown in amber and sends no alert. */
  passing?: boolean;
  /** Problems of one family are one incident, which is said again whenever its step rises. */
  family?: string;
  step?: number;
}

/** Pairs a condition with its problem, so that a list of checks reads as a table. */
export function when(condition: unknown, problem: () => Problem): Problem[] {
  return condition ? [problem()] : [];
}
