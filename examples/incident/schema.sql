-- Another job loads this table. It has no constraints, so nothing stops a retry from loading a day again.
drop table if exists orders, daily_revenue, monthly_revenue, rolling_revenue cascade;

create table orders (
  order_id bigint,
  ordered_at timestamptz,
  amount numeric(10, 2),
  load_id text
);

-- Made-up orders: 500 a day through January and February 2025.
insert into orders
select n, at, 5 + n * 37 % 9500 / 100.0, 'nightly-' || to_char(at at time zone 'UTC', 'YYYYMMDD')
from generate_series(0, 59 * 500 - 1) n,
  lateral (select timestamptz '2025-01-01 00:00Z' + n * interval '172.8 seconds' as at) placed;

create view large_orders as select * from orders where amount > 90;
