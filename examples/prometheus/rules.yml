groups:
  - name: spark-pipelines
    rules:
      - alert: SparkPipelineFailed
        expr: skewscope_pipeline_failed == 1
        labels: { severity: critical }
        annotations:
          summary: "The latest run of {{ $labels.pipeline }} failed"

      - alert: SparkPipelineHasCriticalFinding
        expr: skewscope_pipeline_findings{severity="critical"} > 0
        annotations:
          summary: "The latest run of {{ $labels.pipeline }} has a critical {{ $labels.rule }} finding"

      - alert: SparkPipelineLosesTime
        expr: >-
          skewscope_pipeline_recoverable_seconds > 600
          and skewscope_pipeline_recoverable_seconds / skewscope_pipeline_duration_seconds > 0.25
        labels: { severity: warning }
        annotations:
          summary: "Fixing {{ $labels.pipeline }} would save {{ $value | humanizeDuration }} a run"

  - name: skewscope
    rules:
      - alert: SkewscopeDown
        expr: up{job="skewscope"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Skewscope at {{ $labels.instance }} does not answer"

      - alert: SkewscopeCannotScan
        expr: skewscope_watch_up == 0 or time() - skewscope_watch_scan_timestamp_seconds > 3600
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Skewscope cannot scan {{ $labels.directory }}"

      - alert: SkewscopeAlertsStuck
        expr: skewscope_deliveries{status="pending"} > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "Skewscope's alerts are not reaching a destination"

      - alert: SkewscopeDiskNearlyFull
        expr: skewscope_disk_free_bytes < 2^30
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Skewscope's disk has {{ $value | humanize1024 }}B left"
