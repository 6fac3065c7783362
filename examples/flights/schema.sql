-- No partition is listed: the run creates one for each day.
create table if not exists flights (
  departed_at timestamp not null,
  delay int not null,
  distance int not null,
  origin text not null,
  destination text not null
) partition by range (departed_at);

create index if not exists flights_origin on flights (origin);
