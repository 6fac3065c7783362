import { types } from 'node:util';
import type { KnownCode } from './protocol';

export interface BackfillErrorOptions {
  /** Text that may hold row values. It reaches the ledger and the terminal, never Temporal. */
  detail?: string;
  /** Whether the same work may succeed when tried again. Default: false. */
  retryable?: boolean;
  cause?: unknown;
}

/** The one error of this package. Its message says what was found and what to do, and holds no row values. */
export class BackfillError extends Error {
  override readonly name: string = 'BackfillError';
  readonly code: KnownCode;
  readonly detail: string | undefined;
  readonly retryable: boolean;

  constructor(code: KnownCode, message: string, options: BackfillErrorOptions = {}) {
    super(redact(message), { cause: options.cause });
    this.code = code;
    this.detail = options.detail === undefined ? undefined : redact(options.detail);
    this.retryable = options.retryable ?? false;
  }
}

const maker =
  (code: KnownCode) =>
  (message: string, options?: BackfillErrorOptions): BackfillError =>
    new BackfillError(code, message, options);

export const badInput = maker('bad_input');
export const badConfig = maker('bad_config');
export const schemaMismatch = maker('schema_mismatch');
export const unreachable = maker('unreachable');
export const unsupported = maker('unsupported');

/** What the user's own code threw. Its detail is the stack, and then that of each cause. */
export class ThrownBySource extends BackfillError {
  constructor(message: string, thrown: unknown, retryable: boolean) {
    const stacks: string[] = [];
    for (
      let link = thrown;
      link !== undefined && stacks.length < MAX_CAUSES;
      link = (link as Error | null)?.cause
    ) {
      const frames = (types.isNativeError(link) && link.stack?.match(/^ +at .*/gm)) || [];
      stacks.push([messageOf(link), ...frames.slice(0, MAX_FRAMES)].join('\n'));
    }
    super('source_error', message, { detail: stacks.join('\ncaused by: '), retryable });
  }
}

const [MAX_CAUSES, MAX_FRAMES] = [5, 8];

/** The message of anything thrown, without passwords. */
export function messageOf(thrown: unknown): string {
  if (!types.isNativeError(thrown)) return redact(String(thrown));
  // A refused connection to a host with several addresses is an AggregateError with no message.
  const first: unknown = (thrown as Partial<AggregateError>).errors?.[0];
  return thrown.message === '' && first !== undefined ? messageOf(first) : redact(thrown.message);
}

/** Masks the password in URLs and in `password=…` settings. */
function redact(text: string): string {
  return text
    .replace(/(:\/\/[^\s:/@]*:)\S*@/g, '$1***@')
    .replace(/\b((?:ssl)?password=)('[^']*'|[^\s&]+)/gi, '$1***');
}

/** For a window of a plan, which names the failed upstream window that it reads, if any. */
export function requireUnblocked({ blockedBy }: { blockedBy: string | null }): void {
  if (blockedBy)
    throw new BackfillError('upstream_failed', `it reads ${blockedBy}, which failed; load that window first`);
}
