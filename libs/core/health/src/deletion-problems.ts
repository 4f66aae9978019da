import { when, type Problem } from './problem.ts';

/** Why a monitor has for some time been unable to check for deletions, or to publish them. */
export interface DeletionProblems {
  check?: string;
  topic?: string;
}

export function deletionProblems({ check, topic }: DeletionProblems = {}): Problem[] {
  return [
    ...when(check, () => ({
      key: 'deletions:check',
      level: 'warning',
      title: 'The check for deleted tweets fails',
      detail: `Deleted tweets may still be in the collection: ${check}.`,
      remedy: 'The monitor keeps trying. Run "amba-twitter deletions check" to try now.',
    })),
    ...when(topic, () => ({
      key: 'deletions:topic',
      level: 'warning',
      title: 'Deletions cannot be published',
      detail: topic ?? '',
      remedy: 'Repair Kafka, or correct deletions.topic. The deletions wait in the collection.',
    })),
  ];
}
