import type { Dirent } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, parse, resolve, sep } from 'node:path';
import { makeRe } from 'picomatch';
import { BackfillError, badConfig } from '../../errors';
import { escapeRegExp, names } from '../../text';
import { isTimeAxis } from '../../windows/bounds';
import { formatWall, unitIndex, unitStart, type Unit } from '../../windows/calendar';
import type { Grid, Span, Window } from '../../windows/window';
import { firstInstantOf, instantsOf, wallAt } from '../../windows/zone';
import { findFile, ifAbsent, type LandedFile } from './landed-file';

/** The files that a window asks for. */
export interface Selection {
  /** One for each period that the pattern tells apart. `ends` is an instant. */
  parts: { values: Placeholders; ends: number }[];
  /** What the files hold rows for: the window itself, or more. A null key or span stands for any. */
  cover: Window;
  /** The wall-clock time that the files are named for. */
  period: { lo: number; hi: number } | null;
  /** Whether other windows have their rows in the same files. */
  shared: boolean;
}

const UNITS: [placeholder: string, unit: Unit][] = [
  ['{HH}', 'hour'],
  ['{dd}', 'day'],
  ['{MM}', 'month'],
  ['{yyyy}', 'year'],
];

export function selectFiles(pattern: string, grid: Grid, window: Window): Selection {
  const [placeholder, unit] = UNITS.find(([name]) => pattern.includes(name)) ?? [];
  const keyed = pattern.includes('{key}');
  if (unit && !isTimeAxis(grid))
    throw misfit(`has ${placeholder}, but the windows are not of time; set window.every, or remove it`);
  if (keyed && window.key === null)
    throw misfit('has {key}, but the windows have no key; set window.keys or window.by, or remove it');

  const key = keyed ? window.key : null;
  const { parts, span, period } = unit
    ? periodsOf(unit, grid, window.span!)
    : { parts: [{ values: {}, ends: 0 }], span: null, period: null };
  const widerSpan = span?.lo !== window.span?.lo || span?.hi !== window.span?.hi;
  const widerKey = key !== window.key;
  if ((widerSpan && !grid.column) || (widerKey && !grid.keyColumn))
    throw misfit(
      "gives several windows the same files, and no column says which rows are whose; set the window's column",
    );
  return {
    parts: parts.map(({ values, ends }) => ({ values: { ...values, key: key ?? '' }, ends })),
    cover: { label: window.label, key, span },
    period,
    shared: widerSpan || widerKey,
  };
}

/** Files are named by the wall clock of the window's zone. */
function periodsOf(
  unit: Unit,
  grid: Grid,
  window: Span,
): Pick<Selection, 'parts' | 'period'> & { span: Span } {
  const { axis, timeZone } = grid;
  const indexAt = (bound: bigint): number =>
    unitIndex(unit, axis === 'wall' ? Number(bound) : wallAt(timeZone, Number(bound)));
  const boundAt = (wall: number): bigint => BigInt(axis === 'wall' ? wall : firstInstantOf(timeZone, wall));
  // A window across the autumn change may end at an earlier wall-clock time than it began.
  const [first, last] = [indexAt(window.lo), indexAt(window.hi - 1n)].sort((a, b) => a - b) as [
    number,
    number,
  ];
  const parts: Selection['parts'] = [];
  for (let index = first; index <= last; index++) {
    const wall = unitStart(unit, index);
    if (unit === 'hour' && first < last && instantsOf(timeZone, wall).length === 0) continue;
    const [yyyy, MM, dd, HH] = formatWall(wall).split(/\D/) as [string, string, string, string];
    parts.push({ values: { yyyy, MM, dd, HH }, ends: firstInstantOf(timeZone, unitStart(unit, index + 1)) });
  }
  const period = { lo: unitStart(unit, first), hi: unitStart(unit, last + 1) };
  return { parts, period, span: { lo: boundAt(period.lo), hi: boundAt(period.hi) } };
}

function misfit(problem: string): BackfillError {
  return badConfig(`source.files ${problem}`);
}

/** What the placeholders stand for, by name. */
export type Placeholders = Record<string, string>;

/** The listings of folders, for as long as they may be reused. */
export type Listings = Map<string, Promise<Dirent[]>>;

const PLACEHOLDER = /\{(yyyy|MM|dd|HH|key)\}/g;
/** What Hadoop and Office leave beside data files. */
const MARKER = /^(_SUCCESS$|~\$)/;

export function fillIn(pattern: string, values: Placeholders): string {
  return pattern.replace(PLACEHOLDER, (_, name: string) => values[name] ?? '');
}

/** A pattern, followed one name at a time, so that what a placeholder stands for is only ever text in a name. */
export class Glob {
  private readonly root: string;
  private readonly segments: { text: string; regExp: string | null }[];

  constructor(
    pattern: string,
    private readonly folder: string,
  ) {
    const { root } = parse(pattern);
    this.root = resolve(folder, root);
    const parts = pattern.slice(root.length).split(sep === '/' ? '/' : /[\\/]/);
    if (parts.at(-1) === '**') parts.push('*');
    this.segments = parts.filter(Boolean).map((text) => ({ text, regExp: compile(text) }));
  }

  async find(values: Placeholders, listings: Listings): Promise<LandedFile[]> {
    const list = (folder: string): Promise<Dirent[]> => {
      if (!listings.has(folder)) {
        const entries = readdir(folder, { withFileTypes: true });
        listings.set(
          folder,
          entries.catch((error: unknown) => ifAbsent(error, folder, [])),
        );
      }
      return listings.get(folder)!;
    };
    let paths = [this.root];
    for (const { text, regExp } of this.segments) {
      const literal = nameOf(text, values);
      if (regExp === null) paths = paths.map((path) => join(path, literal));
      else if (text === '**') {
        // The loop also visits what it adds. Links are not followed, as they may lead in a circle.
        for (const path of paths)
          for (const entry of await list(path))
            if (entry.isDirectory() && !/^(\.|_temporary$)/.test(entry.name))
              paths.push(join(path, entry.name));
      } else {
        const matches = matcher(text, regExp, values);
        const found: string[] = [];
        for (const path of paths)
          for (const { name } of await list(path))
            if (name === literal || matches(name)) found.push(join(path, name));
        paths = found;
      }
    }
    const files = await Promise.all([...new Set(paths)].sort().map((path) => findFile(path, this.folder)));
    return files.filter((file) => file !== null);
  }
}

/** Null for a plain name. A placeholder passes through picomatch as a word that no pattern holds. */
function compile(segment: string): string | null {
  const marked = segment.replace(PLACEHOLDER, '\uE000$1\uE001');
  if (!/[*?[{]/.test(marked)) return null;
  return makeRe(marked.replace(/[()|]/g, '\\$&'), {
    nonegate: true,
    noextglob: true,
    posix: true,
    fastpaths: false,
  }).source;
}

function matcher(segment: string, source: string, values: Placeholders): (name: string) => boolean {
  const regExp = new RegExp(
    source.replace(/\uE000(\w+)\uE001/g, (_, name: string) => escapeRegExp(values[name]!)),
  );
  // A cheap first test, as each of many windows goes through the same long listing.
  const stem = /(?:\{(?:yyyy|MM|dd|HH|key)\}[-_]?)+/.exec(segment)?.[0] ?? '';
  const needed = segment.includes(',') ? '' : fillIn(stem, values);
  return (name) =>
    name.includes(needed) &&
    !MARKER.test(name) &&
    (regExp.test(name) || regExp.test(name.replace(/(\.[a-z]+)+$/i, (extension) => extension.toLowerCase())));
}

function nameOf(segment: string, values: Placeholders): string {
  const name = fillIn(segment, values);
  if (!segment.includes('{key}') || !(/^$|[/\\\0]/.test(values.key!) || /^\.\.?$/.test(name))) return name;
  throw new BackfillError(
    'source_error',
    `the key ${names([values.key!])} cannot be part of a file's name; leave it out of the window's keys, or remove {key} from source.files`,
  );
}
