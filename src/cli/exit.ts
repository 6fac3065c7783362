import { BackfillError, messageOf } from '../errors';
import type { FailureCode } from '../protocol';
import { printable } from './output';

export const EXIT = { ok: 0, found: 1, usage: 2, cancelled: 3, unreachable: 4 } as const;

const USAGE: FailureCode[] = ['bad_input', 'bad_config', 'schema_mismatch', 'nondeterministic'];

/** Prints an error that ended a command, without a stack trace, and returns the exit status. */
export function reportError(error: unknown, json: boolean): number {
  const known = error instanceof BackfillError ? error : undefined;
  const code = known?.code ?? 'internal';
  process.stderr.write(printable(`error: ${[messageOf(error), known?.detail].filter(Boolean).join('\n')}\n`));
  if (json)
    process.stdout.write(`${JSON.stringify({ error: { code, message: messageOf(error) } }, null, 2)}\n`);
  return code === 'unreachable' ? EXIT.unreachable : USAGE.includes(code) ? EXIT.usage : EXIT.found;
}
