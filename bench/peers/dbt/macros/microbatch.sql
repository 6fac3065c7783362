{# dbt's own MERGE, told the batch's bounds. Without them it searches the whole table for each day. #}
{% macro get_incremental_microbatch_sql(arg_dict) %}
  {% do arg_dict.update(incremental_predicates=[
    "DBT_INTERNAL_DEST.ordered_at >= '" ~ model.batch.event_time_start ~ "'",
    "DBT_INTERNAL_DEST.ordered_at < '" ~ model.batch.event_time_end ~ "'",
  ]) %}
  {% do return(adapter.dispatch('get_incremental_microbatch_sql', 'dbt')(arg_dict)) %}
{% endmacro %}
