import { explainToUser, UserError } from '@amba/common';
import { program } from './program.ts';

try {
  await program().parseAsync();
} catch (error) {
  const isBug = error instanceof Error && !(error instanceof UserError);
  console.error(`amba-twitter: ${isBug ? error.stack : explainToUser(error)}`);
  process.exitCode = 1;
}
