import { ApplicationFailure, Context } from '@temporalio/activity';
import { BackfillError, messageOf } from '../errors';
import { interrupted, type Attempt } from '../runs/context';
import { shorten } from '../text';

const HEARTBEAT_MS = 1000;

/** Runs an activity's work with a heartbeat, and turns what it throws into a failure fit for Temporal's history. */
export async function inActivity<T>(work: (attempt: Attempt) => Promise<T>): Promise<T> {
  const context = Context.current();
  // On a timer, because a long query gives no other chance, and cancellation arrives only in reply.
  const heartbeat = context.info.isLocal ? undefined : setInterval(() => context.heartbeat(), HEARTBEAT_MS);
  try {
    return await work({ number: context.info.attempt, signal: context.cancellationSignal });
  } catch (thrown) {
    // Stopping an attempt cuts its connection, which would read as a database that is down.
    const error = context.cancellationSignal.aborted ? interrupted() : thrown;
    throw withoutStack(error instanceof ApplicationFailure ? error : toFailure(error));
  } finally {
    clearInterval(heartbeat);
  }
}

/** Drops the cause and the detail, which may hold row values. */
function toFailure(error: unknown): ApplicationFailure {
  const known = error instanceof BackfillError ? error : undefined;
  const message = shorten(messageOf(error), 2000);
  return ApplicationFailure.create({
    message,
    type: known?.code ?? 'internal',
    nonRetryable: known ? !known.retryable : false,
  });
}

function withoutStack(failure: ApplicationFailure): ApplicationFailure {
  return Object.assign(failure, { stack: '' });
}
