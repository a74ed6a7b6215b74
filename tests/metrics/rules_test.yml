# For `promtool test rules`: the alerts that the fixtures' short runs and a healthy service cannot raise.
rule_files:
  - ../../examples/prometheus/rules.yml

tests:
  - interval: 1m
    input_series:
      - { series: 'skewscope_pipeline_recoverable_seconds{pipeline="skewed"}', values: 900x40 }
      - { series: 'skewscope_pipeline_duration_seconds{pipeline="skewed"}', values: 1800x40 }
      - { series: 'skewscope_pipeline_recoverable_seconds{pipeline="long"}', values: 900x40 }
      - { series: 'skewscope_pipeline_duration_seconds{pipeline="long"}', values: 36000x40 }
      - { series: 'up{job="skewscope"}', values: 0x40 }
      - { series: 'skewscope_watch_up{directory="/gone"}', values: 0x40 }
      - { series: 'skewscope_watch_up{directory="/logs"}', values: 1x40 }
      - { series: 'skewscope_deliveries{status="pending"}', values: 3x40 }
      - { series: "skewscope_disk_free_bytes", values: 1000000x40 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - { labels: '{alertname="SparkPipelineLosesTime"}', value: 1 }
          - { labels: '{alertname="SkewscopeDown"}', value: 1 }
          - { labels: '{alertname="SkewscopeCannotScan"}', value: 1 }
          - { labels: '{alertname="SkewscopeAlertsStuck"}', value: 1 }
          - { labels: '{alertname="SkewscopeDiskNearlyFull"}', value: 1 }
