import modules from 'node:module';
import { explainToUser, UserError } from '@amba/common';
import { program } from './program.ts';

// From Node 22 on, this spares each later start most of its compiling.
(modules as { enableCompileCache?: () => void }).enableCompileCache?.();

try {
  await program().parseAsync();
} catch (error) {
  const isBug = error instanceof Error && !(error instanceof UserError);
  console.error(`amba-twitter: ${isBug ? error.stack : explainToUser(error)}`);
  process.exitCode = 1;
}
