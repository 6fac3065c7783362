{{ config(
  materialized='incremental',
  incremental_strategy='microbatch',
  event_time='ordered_at',
  batch_size='day',
  begin='2025-01-01',
  unique_key='id'
) }}

select ordered_at, id, customer_id, sku, note,
  (amount + case when id % step = 0 then edition else 0 end)::numeric(12, 2) as amount
from {{ source('shop', 'orders') }}, {{ source('shop', 'revision') }}
