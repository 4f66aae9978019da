/** A mistake that the user can mend. Commands print its message alone, without a stack. */
export class UserError extends Error {
  /** Printed after the message, for an error whose message is only its cause. */
  advice?: string;
}

/** What a command prints for an error. */
export function explainToUser(error: unknown): string {
  const advice = error instanceof UserError ? error.advice : undefined;
  return advice ? `${describeError(error)}.\n${advice}` : describeError(error);
}

/** One line for a thrown value and its causes. Error objects can hold secrets; this text is what we log. */
export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // Node reports a refused dual-stack connection as an AggregateError with no message.
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error.cause;
  const reason = cause === undefined ? '' : describeError(cause);
  if (error.message.includes(reason)) return error.message;
  return error.message ? `${error.message}: ${reason}` : reason;
}
