import { workflowInfo, type ActivateInput, type WorkflowInterceptors } from '@temporalio/workflow';
import { EARLY_QUERY, WORKFLOW_TYPE } from '../protocol';

type Activation = ActivateInput['activation'];

/**
 * A query can reach a worker with events whose workflow task has not started, as after another worker's death. The SDK
 * applies them under the clock of the task before, and sends the resulting commands with the next. A replay has the
 * right clock, decides otherwise, and leaves the run stuck. Failing that query makes the worker forget what it did.
 */
export function interceptors(): WorkflowInterceptors {
  if (workflowInfo().workflowType !== WORKFLOW_TYPE) return {};
  let last: Activation | undefined;
  let isAhead = false;
  let hasEnded = false;
  const end = (): void => void (hasEnded = true);
  return {
    inbound: [
      {
        execute(input, next) {
          const outcome = next(input);
          outcome.then(end, end);
          return outcome;
        },
      },
    ],
    internals: [
      {
        activate(input, next) {
          const { activation } = input;
          isAhead = clockOf(activation) === clockOf(last) && (isAhead || bringsEvents(activation, last));
          last = activation;
          if (isAhead && !hasEnded && isLoneQuery(activation)) throw new Error(EARLY_QUERY);
          next(input);
        },
      },
    ],
  };
}

function clockOf(activation: Activation | undefined): string {
  return `${activation?.timestamp?.seconds?.toString()} ${activation?.timestamp?.nanos}`;
}

function bringsEvents({ historyLength, jobs }: Activation, before: Activation | undefined): boolean {
  return (
    historyLength !== before?.historyLength &&
    (jobs ?? []).some((job) => !job.queryWorkflow && !job.resolveActivity?.isLocal)
  );
}

/** One that comes with no workflow task. A terminated run looks the same from here, so its callers say so with an argument. */
function isLoneQuery({ jobs }: Activation): boolean {
  return (jobs ?? []).some(
    ({ queryWorkflow: query }) => query?.queryId === 'legacy_query' && !query.arguments?.length,
  );
}
