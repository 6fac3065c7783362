-- No partition is listed: the run creates one for each day.
create table if not exists all_flights (
  departed_at timestamp not null,
  delay int,
  distance int,
  origin text,
  destination text
) partition by range (departed_at);

create table if not exists distinct_flights (like all_flights) partition by range (departed_at);
