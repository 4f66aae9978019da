/** Whether a host name or address, with or without brackets, can only mean this machine. */
export function isLoopback(host: string): boolean {
  return /^\[?(localhost\.?|(::ffff:)?127(\.\d{1,3}){3}|::1)\]?$/i.test(host);
}
