-- The job times out after its commit, and its retry loads 28 January once more.
insert into orders
select order_id, ordered_at, amount, 'retry-20250128' from orders where load_id = 'nightly-20250128';
