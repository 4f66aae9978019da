/** 1234567 as "1,234,567". Intl would do the same, and add its start-up time to every command. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}
