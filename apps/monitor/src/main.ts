import { runWorker } from '@amba/worker';
import { keepFillingGaps } from './gap-filling.ts';
import { serve } from './server.ts';
import { keepReadingUsage } from './usage.ts';
import { Watch } from './watch.ts';

await runWorker(async (worker) => {
  const watch = new Watch(worker);
  const leading = (): boolean => watch.leading;
  let usageProblem: string | undefined;
  worker.activity = () => ({ ...watch.activity, usageProblem });
  await Promise.all([
    watch.run(),
    serve(worker, () => watch.view()),
    keepFillingGaps(worker, leading),
    keepReadingUsage(worker, leading, (problem) => (usageProblem = problem)),
  ]);
});
