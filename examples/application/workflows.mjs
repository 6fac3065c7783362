import { executeChild, proxyActivities } from '@temporalio/workflow';
import { backfill } from 'temporal-backfill/workflows';

// A plugin cannot add workflows, so this line does.
export * from 'temporal-backfill/workflows';

const { importOrders } = proxyActivities({ startToCloseTimeout: '1 minute' });

/** The application's own workflow: it imports a customer's orders, and then has their history computed. */
export async function onboardCustomer(customer) {
  const { from, to } = await importOrders(customer);
  const { windows } = await executeChild(backfill, {
    args: [{ pipeline: 'customer_revenue', keys: [customer], from, to }],
    // The default policy terminates the child, which skips its clean-up.
    parentClosePolicy: 'REQUEST_CANCEL',
  });
  return `${customer} is on board, with ${windows.total} days of revenue`;
}
