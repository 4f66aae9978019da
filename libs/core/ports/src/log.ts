/** Messages are fixed text, and the details go in the fields. */
type Write = (fields: object, message: string) => void;

export type Log = Record<'debug' | 'info' | 'warn' | 'error', Write>;
