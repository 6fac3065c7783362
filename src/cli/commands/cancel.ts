import { cancelRun, fenceDirectly } from '../cancelling';
import { perform, type Register } from '../command';
import { EXIT } from '../exit';
import { describeWorkflow, isLive, noSuchRun } from '../live-run';
import type { Session } from '../session';

export const cancel: Register = (program) => {
  const command = program
    .command('cancel')
    .description('stop a run; once this exits 0, nothing more of it commits')
    .argument('<run>', 'a run id or a load id');
  perform(command, 'backfill cancel daily_revenue-20250131T030000-5f3a9c', execute);
};

async function execute(session: Session, _options: unknown, id: string): Promise<number> {
  const { output } = session;
  const client = await session.client({ start: false });
  const workflow = await describeWorkflow(client, id);
  if (!workflow || !isLive(workflow)) {
    // A terminated workflow never fenced its attempts. A live one finds the fence at its next window.
    const fenced = await fenceDirectly(session, id);
    if (!workflow && !fenced) throw noSuchRun(id);
    const { runId = id, loadId = workflow?.raw.workflowExecutionInfo?.firstRunId } = fenced ?? {};
    output.result({ runId, loadId, status: workflow?.status.name.toLowerCase() ?? 'cancelled' }, [
      workflow
        ? `Run ${runId} had closed already.`
        : `Load ${loadId} of run ${runId} is fenced: nothing more of it commits.`,
    ]);
    return EXIT.ok;
  }
  const { summary, confirmed } = await cancelRun(session, (await session.backfills()).get(id));
  const { written, unchanged, cancelled } = summary.windows;
  output.result(summary, [
    confirmed
      ? `Run ${id} ${summary.status}: ${written + unchanged} windows were loaded, ${cancelled} given up.`
      : `Run ${id} is fenced: nothing more of it commits. Its workflow closes when a worker is up.`,
  ]);
  return EXIT.ok;
}
