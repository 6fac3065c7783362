import { ApplicationFailure } from '@temporalio/activity';
import type { BackfillActivities } from '../protocol';
import { Batch } from '../runs/batch';
import { closeRun } from '../runs/close';
import type { RunContext } from '../runs/context';
import { giveUp } from '../runs/give-up';
import { notify } from '../runs/notify';
import { planDownstream, planRun, readLabels, requireStep } from '../runs/plan';
import { inActivity } from './attempt';
import { observeWindow } from './observe';

export function createActivities(context: RunContext): BackfillActivities {
  return {
    'backfill.plan': (request) => inActivity((attempt) => planRun(context, request, attempt)),
    'backfill.planDownstream': (request) =>
      inActivity((attempt) => planDownstream(context, request, attempt)),
    'backfill.labels': (request) =>
      inActivity(() =>
        context.database.use(async (db) => readLabels(db, await requireStep(db, request), request.from)),
      ),
    'backfill.load': (request) =>
      inActivity(async (attempt) => {
        const result = await new Batch(context, request, attempt, observeWindow).run();
        const [failure] = result.failures;
        // The receipt is written already; this is so that Temporal's UI shows the window as failed.
        if (failure && request.count === 1)
          throw ApplicationFailure.nonRetryable(failure.message, failure.code);
        return result;
      }),
    'backfill.giveUp': (request) => inActivity(() => giveUp(context, request, observeWindow)),
    'backfill.close': (request) => inActivity(() => closeRun(context, request)),
    'backfill.notify': (request) => inActivity(() => notify(context, request.pipeline)),
  };
}
