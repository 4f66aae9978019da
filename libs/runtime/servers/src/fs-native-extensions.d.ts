// Version 1.6 has types of its own, but crashes Node 20 as it loads.
declare module 'fs-native-extensions' {
  /** Takes an exclusive lock that lasts until the file is closed. False if another holds it. */
  export function tryLock(fd: number): boolean;
}
