import { runWorker } from '@amba/worker';
import { runParser } from './parser.ts';

await runWorker(runParser);
