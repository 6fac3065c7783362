const UNITS = ['bytes', 'kB', 'MB', 'GB', 'TB', 'PB'];

/** `812 bytes`, `1.5 MB`, `240 GB`, in powers of 1,024 as PostgreSQL counts. */
export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  const amount = bytes / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 10 ? 1 : 0)} ${UNITS[power]}`;
}
