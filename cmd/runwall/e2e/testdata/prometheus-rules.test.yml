rule_files: [../../../../docs/deploy/prometheus-rules.yml]
tests:
  # All is well for an hour, and then all goes wrong.
  - interval: 1m
    input_series:
      - {series: 'up{job="runwall", instance="a"}', values: 1x60 0x60}
      - {series: 'runwall_ready{job="runwall", instance="b"}', values: 1x60 0x60}
      - {series: 'runwall_runners{job="runwall", instance="b"}', values: 2x60 0x60}
      - {series: 'runwall_archive_lag_seconds{job="runwall", instance="b"}', values: 2x60 0+60x60}
      - {series: 'runwall_queue_wait_seconds{job="runwall", instance="b"}', values: 5x60 0+60x60}
      - {series: 'runwall_runs_ended_total{job="runwall", instance="b", kind="agent", status="completed", reason="exit"}', values: 0+5x60 300x60}
      - {series: 'runwall_runs_ended_total{job="runwall", instance="b", kind="agent", status="failed", reason="lost"}', values: 0x60 0+5x60}
      - {series: 'runwall_delivery_delay_seconds_bucket{job="runwall", instance="b", le="0.05"}', values: 0+100x60 6000x60}
      - {series: 'runwall_delivery_delay_seconds_bucket{job="runwall", instance="b", le="1"}', values: 0+100x121}
      - {series: 'runwall_delivery_delay_seconds_bucket{job="runwall", instance="b", le="+Inf"}', values: 0+100x121}
      - {series: 'runwall_viewers_dropped_total{job="runwall", instance="b"}', values: 0x60 0+3x60}
      - {series: 'runwall_spend_usd_total{job="runwall", instance="b", tenant="shop"}', values: 0+1x60 60+5x60}
    promql_expr_test:
      - {eval_time: 59m, expr: ALERTS, exp_samples: []}
      - eval_time: 120m
        expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        exp_samples: [{value: 10}]
