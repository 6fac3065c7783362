import { columnList, columnNames, field } from '../../../postgres/rows';
import { requireColumn } from '../../../postgres/table';
import { NOTE } from '../../../sources/source';
import { PinnedQuery, runEachSeeded } from '../../../sources/sql/pinned-query';
import { fillRequestOf, namedKey, readingOf } from '../../../stage/job';
import { identityOf } from '../../../stage/normalise';
import { stageRows, type Stage } from '../../../stage/stage';
import { findGaps } from '../partitions/gaps';
import { ORDINAL, ordinalOf, partOf, type Group, type Member } from './group';

/** Computes the rows of all the windows into one stage, each with its own clock and seed. */
export function stageGroup({ job, members }: Group): Promise<Stage> {
  const marking = { ...job, notes: { ...job.notes, columns: [ORDINAL] } };
  return stageRows({ ...members[0]!.work, job: marking }, undefined, ({ stage }) =>
    job.source.fillGroup!(members.map(({ work, ordinal }) => ({ ...fillRequestOf(work, stage), ordinal }))),
  );
}

/** A window's own part of the group's stage. */
export function stageOf(stage: Stage, member: Member): Stage {
  return {
    ...stage,
    sql: partOf(stage.sql, [member]),
    rows: member.rows,
    precedent: member.precedent ?? undefined,
  };
}

/** Keeps the windows whose rows can be published just as they are. */
export async function checkGroup(group: Group, stage: Stage): Promise<void> {
  const { job, attempt } = group;
  const flawed = await surveyRows(group, stage);
  await group.keep(
    async (member) =>
      !flawed.includes(member.ordinal) &&
      member.rows <= attempt.maxRows &&
      !losesColumn(member, stage) &&
      (!job.partitions ||
        member.rows === 0 ||
        (await findGaps(member.work, stageOf(stage, member), job.partitions)).length === 0),
  );
  for (const [name, sql] of Object.entries(job.pipeline.checks.sql))
    if (!group.isEmpty) await runCheckQuery(group, stage, name, sql);
}

/** Counts each window's rows. Returns the ordinals of those with a row outside, a repeated key or a forbidden NULL. */
async function surveyRows({ db, job, members }: Group, stage: Stage): Promise<number[]> {
  const required = [
    ...namedKey(job),
    ...job.pipeline.checks.notNull.map((name) =>
      requireColumn({ name: 'the source', columns: stage.columns }, name, 'checks.notNull'),
    ),
  ];
  const flaws = [
    `${ordinalOf(members, 's')} is distinct from ${NOTE.ordinal}`,
    ...required.map((column) => `${field('s', column)} is null`),
    ...(job.key ? [`count(*) over (partition by ${NOTE.ordinal}, ${identityOf(job.key, stage)}) > 1`] : []),
  ];
  const found = await db.rows<{ ordinal: number; rows: number; flawed: boolean }>(
    `select ordinal, count(*)::float8 as rows, bool_or(flawed) as flawed
     from (select ${NOTE.ordinal} as ordinal, ${flaws.join(' or ')} as flawed from ${stage.sql} s) s group by ordinal`,
  );
  for (const member of members)
    member.rows = found.find(({ ordinal }) => ordinal === member.ordinal)?.rows ?? 0;
  return found.filter(({ flawed }) => flawed).map(({ ordinal }) => ordinal);
}

function losesColumn({ precedent, work: { job } }: Member, stage: Stage): boolean {
  const lacking = columnNames(job.writable.filter((column) => !stage.columns.includes(column)));
  return (
    precedent?.version === job.pipeline.version && lacking.some((name) => precedent.columns.includes(name))
  );
}

async function runCheckQuery(group: Group, stage: Stage, name: string, sql: string): Promise<void> {
  const { members } = group;
  const staged = (member: Member): string =>
    `select ${columnList(stage.columns)} from ${partOf(stage.sql, [member])} s`;
  const query = await PinnedQuery.prepare(
    readingOf(members[0]!.work),
    sql,
    `checks.sql.${name}`,
    staged(members[0]!),
  );
  const results = await runEachSeeded(
    members.map((member) => {
      const reading = readingOf(member.work);
      return {
        reading,
        statement: `select count(*) = 0 as passes from ${query.render(reading, [], staged(member))} bad`,
      };
    }),
  );
  await group.keep((member) => (results[members.indexOf(member)]!.rows[0] as { passes: boolean }).passes);
}
