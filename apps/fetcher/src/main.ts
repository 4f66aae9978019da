import { runWorker } from '@amba/worker';
import { Fetcher } from './fetcher.ts';

await runWorker((worker) => new Fetcher(worker).run());
