MODEL (
  name by_sqlmesh.orders,
  -- A batch for each day, so that four run at once.
  kind INCREMENTAL_BY_TIME_RANGE (time_column ordered_at, batch_size 1),
  start '2025-01-01',
  end '2025-01-12',
  cron '@daily'
);

select ordered_at::timestamptz, id::bigint, customer_id::int, sku::text, note::text,
  (amount + case when id % step = 0 then edition else 0 end)::numeric(12, 2) as amount
from public.orders, public.revision
where orders.ordered_at between @start_tstz and @end_tstz;
