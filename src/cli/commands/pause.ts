import type { Command } from 'commander';
import { BackfillError } from '../../errors';
import { names } from '../../text';
import { perform, type Register } from '../command';
import { EXIT } from '../exit';
import { isLive, requireWorkflow } from '../live-run';

export const pause: Register = (program) =>
  steer(program, 'pause', 'let the windows in flight finish, and start no more', 'paused');

export const resume: Register = (program) => steer(program, 'resume', 'go on with a paused run', 'running');

function steer(program: Command, signal: 'pause' | 'resume', description: string, status: string): void {
  const command = program.command(signal).description(description).argument('<run>');
  perform(
    command,
    `backfill ${signal} daily_revenue-20250131T030000-5f3a9c`,
    async (session, _options, runId) => {
      const client = await session.client({ start: false });
      if (!isLive(await requireWorkflow(client, runId))) {
        throw new BackfillError(
          'bad_input',
          `run ${names([runId])} has closed; start a new one with backfill run`,
        );
      }
      await (await session.backfills()).get(runId)[signal]();
      session.output.result({ runId, status }, [`Run ${runId} is ${status}.`]);
      return EXIT.ok;
    },
  );
}
