import { continueAsNew, proxyActivities } from '@temporalio/workflow';

const { reload } = proxyActivities({ startToCloseTimeout: '1 minute' });
const PER_EXECUTION = 500;

/** The usual way: one activity for each window, four at a time. */
export async function oneByOne(from, to) {
  const stop = Math.min(to, from + PER_EXECUTION);
  let next = from;
  const drain = async () => {
    while (next < stop) await reload(next++);
  };
  await Promise.all([drain(), drain(), drain(), drain()]);
  if (stop < to) await continueAsNew(stop, to);
}
