import type { Connection } from '../postgres/connection';
import { requireTable } from '../postgres/table';
import { sum } from '../sum';
import { advise, latestColumnOf, type Advice, type DoubledWindow } from './duplicates/advice';
import { takeCensus, type Spread, type WindowCount } from './duplicates/census';
import { countLoads } from './duplicates/loads';
import { inspect, subjectOf, type Subject, type SubjectRequest } from './duplicates/subject';

export interface Audit {
  subject: Subject;
  windows: WindowCount[];
  doubled: DoubledWindow[];
  extraRows: number;
  /** The median number of keys in a window. */
  normalRows: number;
  nullKeyRows: number;
  spread: Spread;
  /** Whether the keys in several windows are the exception. Where they are the rule, a key is once a window. */
  hasStrays: boolean;
  advice: Advice[];
}

const LOAD_COLUMN = /^_*(etl_?)?(load|batch)_?id$/i;

/** Finds the windows in which a key has more than one row. Creates nothing, not even the ledger. */
export async function auditTable(db: Connection, request: SubjectRequest): Promise<Audit> {
  const subject = await subjectOf(db, {
    ...request,
    loadColumn: request.loadColumn ?? (await guessLoadColumn(db, request)),
  });
  return inspect(subject, async () => {
    const census = await takeCensus(subject);
    const { windows, nullKeyRows, spread } = census;
    const loads = await countLoads(subject, census);
    const doubled = census.doubled.map((counted) => ({ ...counted, loads: loads.get(counted.place) ?? [] }));
    const hasStrays = spread.keys > 0 && spread.share <= 0.5;
    const sizes = windows.map(({ keys }) => keys).sort((a, b) => a - b);
    return {
      subject,
      windows,
      doubled,
      extraRows: sum(doubled, ({ rows, keys }) => rows - keys),
      normalRows: sizes[sizes.length >> 1] ?? 0,
      nullKeyRows,
      spread,
      hasStrays,
      advice: advise(subject, doubled),
    };
  });
}

/** The repair for keys that sit in several windows, if one of their rows is to go. */
export function strayAdvice({ subject }: Audit): Advice {
  return { rule: { keepLatest: latestColumnOf(subject).name }, windows: [] };
}

async function guessLoadColumn(
  db: Connection,
  { table, key, column }: SubjectRequest,
): Promise<string | undefined> {
  const { columns } = await requireTable(db, table);
  return columns.find(({ name }) => LOAD_COLUMN.test(name) && !key.includes(name) && name !== column)?.name;
}
