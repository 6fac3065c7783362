import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

export const PACKAGE_ROOT = resolve(__dirname, '..', '..');

export function ownVersion(): string {
  return (JSON.parse(readFileSync(resolve(PACKAGE_ROOT, 'package.json'), 'utf8')) as { version: string })
    .version;
}
