import type { Connection } from '../postgres/connection';

/** When the run that last loaded a window began, in milliseconds; undefined if none has loaded it. */
export async function readLoadTime(
  db: Connection,
  root: number,
  pipeline: string,
  label: string,
): Promise<number | undefined> {
  // After a failure a window's own row names the run that failed, so the receipt must tell.
  const [load] = await db.rows<{ asOf: number }>(
    `select (extract(epoch from as_of) * 1000)::float8 as "asOf"
     from _backfill.windows w join _backfill.runs r on r.run = case when w.failure is null then w.run else
       (select max(run) from _backfill.receipts where root = w.root and token = w.token) end
     where w.root = $1::oid and w.pipeline = $2 and w.label = $3 and w.token is not null`,
    [root, pipeline, label],
  );
  return load?.asOf;
}
