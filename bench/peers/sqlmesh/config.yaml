disable_anonymized_analytics: true
gateways:
  bench:
    connection:
      type: postgres
      host: "{{ env_var('PGHOST') }}"
      port: "{{ env_var('PGPORT') }}"
      user: "{{ env_var('PGUSER') }}"
      password: "{{ env_var('PGPASSWORD') }}"
      database: "{{ env_var('PGDATABASE') }}"
      concurrent_tasks: 4
default_gateway: bench
model_defaults:
  dialect: postgres
