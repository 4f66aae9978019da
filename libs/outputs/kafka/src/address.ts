export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Reads "kafka:9092" or "[::1]:9092". */
export function parseAddress(name: string): Address {
  const colon = name.lastIndexOf(':');
  return {
    host: name.slice(0, colon).replace(/^\[|\]$/g, ''),
    port: Number(name.slice(colon + 1)),
  };
}

export function nameOf({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}
