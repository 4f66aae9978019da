/** The monitor's thresholds, which docs/configuration.md explains. Times are in milliseconds. */
export interface Policy {
  checkEvery: number;
  stallAfter: number;
  killAfter: number;
  noProgressAfter: number;
  quietAfter: number;
  maxRestarts: number;
  restartWindow: number;
  slowRestartEvery: number;
  forgetAfter: number;
  outageAfter: number;
  disconnectedAfter: number;
  backlogAfter: number;
  memoryPercent: number;
  usagePercents: number[];
  recoveredAfter: number;
  remindAfter: number[];
}
