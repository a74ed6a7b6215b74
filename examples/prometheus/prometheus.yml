# Scrapes a Skewscope on this machine. Its figures change once a run, so a minute is often enough.
global:
  scrape_interval: 1m
  evaluation_interval: 1m

rule_files:
  - rules.yml

scrape_configs:
  - job_name: skewscope
    static_configs:
      - targets: ["127.0.0.1:8080"]
    # With tokens:
    # authorization:
    #   credentials_file: /etc/prometheus/skewscope-read-token
