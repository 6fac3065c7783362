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

/** How many rows the last load of each of these windows had. */
export async function readLoadedRows(
  db: Connection,
  root: number,
  pipeline: string,
  labels: readonly string[],
): Promise<Map<string, number>> {
  const rows = await db.rows<{ label: string; rows: number }>(
    `select label, rows::float8 from _backfill.windows
     where root = $1::oid and pipeline = $2 and label = any ($3) and rows is not null`,
    [root, pipeline, labels],
  );
  return new Map(rows.map(({ label, rows }) => [label, rows]));
}
