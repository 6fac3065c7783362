create table if not exists orders (
  id int primary key,
  customer text not null,
  ordered_on date not null,
  total numeric(10, 2) not null
);
