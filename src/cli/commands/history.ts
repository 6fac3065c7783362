import { BackfillError } from '../../errors';
import { readHistory } from '../../ledger/history';
import { hasLedger } from '../../ledger/migrate';
import { findPipeline } from '../../pipeline/project';
import { findTable } from '../../postgres/table';
import { transaction } from '../../postgres/transaction';
import { names } from '../../text';
import { perform, wholeNumber, type Register } from '../command';
import { EXIT } from '../exit';
import { describePastRun } from '../history-report';
import type { Session } from '../session';

interface Options {
  limit: number;
  run?: string;
}

export const history: Register = (program) => {
  const command = program
    .command('history')
    .description("list a pipeline's runs, and the repairs and undos of its table, newest first")
    .argument('<pipeline>')
    .option('--limit <n>', 'how many to list', wholeNumber, 20)
    .option('--run <run>', 'only this run, with every changed window and all offending rows');
  perform(command, 'backfill history daily_revenue --limit 5', execute);
};

async function execute(session: Session, { limit, run }: Options, name: string): Promise<number> {
  const { target } = findPipeline(await session.project(), name);
  if (limit < 1 || limit > 1e9)
    throw new BackfillError('bad_input', '--limit is out of range; give 1 to 1000000000');
  const database = await session.database();
  const found = await database.use(async (db) => {
    if (!(await hasLedger(db))) return [];
    const root = (await findTable(db, target.table))?.root ?? null;
    // One more than is shown tells whether there are older ones.
    const filter = { pipeline: name, root, id: run ?? null, limit: limit + 1 };
    return transaction(db, { repeatableRead: true, readOnly: true }, () => readHistory(db, filter));
  });
  if (run !== undefined && found.length === 0)
    throw new BackfillError('bad_input', `${name} has no run ${names([run])}; leave out --run to list them`);
  const runs = found.slice(0, limit);
  const more = found.length > limit;
  session.output.result({ pipeline: name, runs, more }, [
    runs.length > 0
      ? `${name} in ${database.name}, newest first`
      : `${name} has never run in ${database.name}.`,
    ...runs.flatMap((each) => ['', describePastRun(each, name, run !== undefined).join('\n')]),
    ...(more ? ['', 'There are older ones; raise --limit to see them.'] : []),
  ]);
  return EXIT.ok;
}
