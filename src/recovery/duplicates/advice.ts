import type { Column } from '../../postgres/table';
import { sum } from '../../sum';
import type { Window } from '../../windows/window';
import type { LoadCount } from './loads';
import type { Subject } from './subject';
import type { Rule } from './surplus';

/** One repair, and the windows that it is for. */
export interface Advice {
  rule: Rule;
  windows: Window[];
}

export interface DoubledWindow {
  window: Window;
  rows: number;
  keys: number;
  loads: LoadCount[];
}

const MAX_REPAIRS = 4;

/** The repairs that, in this order, leave each key one row. They go from the surest to the one that must choose. */
export function advise(subject: Subject, doubled: readonly DoubledWindow[]): Advice[] {
  const dropped = new Map<string, Window[]>();
  for (const { window, loads } of doubled) {
    for (const { load } of loads.filter(({ shared }) => shared > 0).slice(1))
      dropped.set(load!, dropped.get(load!)?.concat(window) ?? [window]);
  }
  const having = (test: (load: LoadCount) => boolean): Window[] =>
    doubled.filter(({ loads }) => loads.some(test)).map(({ window }) => window);
  const keepLatest = { keepLatest: latestColumnOf(subject).name };
  const allListed = doubled.every(({ rows, loads }) => sum(loads, (load) => load.rows) === rows);
  if (!allListed || dropped.size > MAX_REPAIRS) return [{ rule: keepLatest, windows: having(() => true) }];
  const rest = having(({ copies, variants }) => copies + variants > 0);
  return [
    ...[...dropped].map(([dropLoad, windows]) => ({ rule: { dropLoad }, windows })),
    ...(rest.length === 0
      ? []
      : [
          {
            rule: having(({ variants }) => variants > 0).length > 0 ? keepLatest : { identical: true },
            windows: rest,
          },
        ]),
  ];
}

/** The column most likely to say which of two rows is the newer. */
export function latestColumnOf({ table, identity, slicing }: Subject): Column {
  const others = table.columns.filter(
    (column) => !identity.key.includes(column) && column !== slicing.column,
  );
  const times = others.filter(({ typeName }) => typeName.startsWith('timestamp'));
  return (
    times.find(({ name }) => /updat|modif|chang/i.test(name)) ??
    times.find(({ name }) => /load|ingest|insert|import|sync|creat/i.test(name)) ??
    others.find(
      ({ name, identity: counts }) => counts ?? (table.primaryKey.includes(name) && /^id$/i.test(name)),
    ) ??
    times[0] ??
    slicing.column
  );
}
