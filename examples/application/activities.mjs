/** The application's own activities. */
export function createActivities(pool) {
  return {
    /** Invents three orders for each day of one week, and returns their range. */
    async importOrders(customer) {
      await pool.query(
        `insert into orders select n, $1, date '2025-01-01' + n / 3, 10 + n from generate_series(0, 20) n
         on conflict (id) do nothing`,
        [customer],
      );
      return { from: '2025-01-01', to: '2025-01-07' };
    },
  };
}
