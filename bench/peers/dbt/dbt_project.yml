name: peers
profile: peers
flags:
  send_anonymous_usage_stats: false
  require_batched_execution_for_custom_microbatch_strategy: true
