# promtool test rules deploy/alerts_test.yaml
# Each alert stays quiet at the first time, and fires at the second. Samples are a minute apart.
rule_files: [hookbus/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'hookbus_build_info', values: 1x10 stale}
    promql_expr_test:
      - {eval_time: 10m, expr: 'ALERTS{alertname="HookbusDown",alertstate="firing"}', exp_samples: []}
      - eval_time: 14m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusDown",alertstate="firing"})
        exp_samples: [{labels: '{severity="page"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_kafka_up', values: 1 0 1 1 1 0x10}
    promql_expr_test:
      - {eval_time: 4m, expr: 'ALERTS{alertname="HookbusKafkaFailing",alertstate="firing"}', exp_samples: []}
      - eval_time: 7m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusKafkaFailing",alertstate="firing"})
        exp_samples: [{labels: '{severity="page"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_deliveries_total{endpoint="paylead",family="reward",outcome="unavailable"}', values: 0 0 1 1 2 2 2 2 3 3 3 3}
      - {series: 'hookbus_deliveries_total{endpoint="yuno",family="payment",outcome="unavailable"}', values: 0 0 9x9}
      - {series: 'hookbus_deliveries_total{endpoint="yuno",family="",outcome="unavailable"}', values: 0+9x11}
      - {series: 'hookbus_deliveries_total{endpoint="yuno",family="payment",outcome="published"}', values: 0+9x11}
    promql_expr_test:
      - {eval_time: 7m, expr: 'ALERTS{alertname="HookbusRefusingDeliveries",alertstate="firing"}', exp_samples: []}
      - eval_time: 9m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusRefusingDeliveries",alertstate="firing"})
        exp_samples: [{labels: '{endpoint="paylead",severity="page"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_deliveries_total{endpoint="paylead",family="",outcome="rejected"}', values: 0x5 0+2x10}
      - {series: 'hookbus_deliveries_total{endpoint="paylead",family="reward",outcome="published"}', values: 0+1x5 5x10}
      - {series: 'hookbus_deliveries_total{endpoint="yuno",family="",outcome="rejected"}', values: 0+2x16}
      - {series: 'hookbus_deliveries_total{endpoint="yuno",family="payment",outcome="published"}', values: 0+100x16}
      - {series: 'hookbus_deliveries_total{endpoint="",family="",outcome="rejected"}', values: 0+50x16}
    promql_expr_test:
      - {eval_time: 6m, expr: 'ALERTS{alertname="HookbusAuthenticationFailing",alertstate="firing"}', exp_samples: []}
      - eval_time: 14m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusAuthenticationFailing",alertstate="firing"})
        exp_samples: [{labels: '{endpoint="paylead",severity="page"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_published_total{dedupe="unchecked"}', values: 0 5x13 5+5x15}
    promql_expr_test:
      - {eval_time: 13m, expr: 'ALERTS{alertname="HookbusDedupeUnchecked",alertstate="firing"}', exp_samples: []}
      - eval_time: 28m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusDedupeUnchecked",alertstate="firing"})
        exp_samples: [{labels: '{severity="ticket"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_deliveries_total{endpoint="yuno",family="quarantine",outcome="quarantined"}', values: 0x5 1x5}
    promql_expr_test:
      - {eval_time: 5m, expr: 'ALERTS{alertname="HookbusQuarantineGrowing",alertstate="firing"}', exp_samples: []}
      - eval_time: 7m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusQuarantineGrowing",alertstate="firing"})
        exp_samples: [{labels: '{endpoint="yuno",severity="ticket"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_last_event_timestamp_seconds{endpoint="paylead"}', values: 60x10 0x500}
      - {series: 'hookbus_last_event_timestamp_seconds{endpoint="yuno"}', values: 0+60x510}
    promql_expr_test:
      - {eval_time: 5h, expr: 'ALERTS{alertname="HookbusProviderSilent",alertstate="firing"}', exp_samples: []}
      - eval_time: 7h
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusProviderSilent",alertstate="firing"})
        exp_samples: [{labels: '{endpoint="paylead",severity="ticket"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_deliveries_total{endpoint="yuno",family="",outcome="too_large"}', values: 0x5 1x5}
    promql_expr_test:
      - {eval_time: 5m, expr: 'ALERTS{alertname="HookbusBodyTooLarge",alertstate="firing"}', exp_samples: []}
      - eval_time: 7m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusBodyTooLarge",alertstate="firing"})
        exp_samples: [{labels: '{endpoint="yuno",severity="ticket"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_config_reloads_total{result="failed"}', values: 0x5 1x5}
    promql_expr_test:
      - {eval_time: 5m, expr: 'ALERTS{alertname="HookbusReloadFailed",alertstate="firing"}', exp_samples: []}
      - eval_time: 7m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusReloadFailed",alertstate="firing"})
        exp_samples: [{labels: '{severity="ticket"}', value: 1}]

  - name: a sandbox that is up does not hide a deployment that is down
    interval: 1m
    input_series:
      - {series: 'hookbus_build_info{job="pods",namespace="live",pod="a"}', values: 1x10 stale}
      - {series: 'hookbus_build_info{job="pods",namespace="sandbox",pod="b"}', values: 1x5 stale}
      - {series: 'hookbus_build_info{job="pods",namespace="sandbox",pod="c"}', values: _x5 1x600}
      - {series: 'hookbus_build_info{job="hookbus-live"}', values: 1x10 stale _x20 1x600}
    promql_expr_test:
      - {eval_time: 10m, expr: 'ALERTS{alertname="HookbusDown"}', exp_samples: []}
      - eval_time: 14m
        expr: sum by (job, namespace) (ALERTS{alertname="HookbusDown",alertstate="firing"})
        exp_samples: [{labels: '{job="pods",namespace="live"}', value: 1}, {labels: '{job="hookbus-live"}', value: 1}]
      - eval_time: 9h
        expr: sum by (job, namespace) (ALERTS{alertname="HookbusDown",alertstate="firing"})
        exp_samples: [{labels: '{job="pods",namespace="live"}', value: 1}]

  - name: a Prometheus that has never seen hookbus says so
    interval: 1m
    promql_expr_test:
      - eval_time: 3m
        expr: sum by (severity) (ALERTS{alertname="HookbusDown",alertstate="firing"})
        exp_samples: [{labels: '{severity="page"}', value: 1}]

  - name: a busy sandbox does not hide the trouble of a live endpoint with the same name
    interval: 1m
    input_series:
      - {series: 'hookbus_last_event_timestamp_seconds{namespace="live",endpoint="yuno"}', values: 60x500}
      - {series: 'hookbus_deliveries_total{namespace="live",endpoint="yuno",family="",outcome="rejected"}', values: 0+2x500}
      - {series: 'hookbus_deliveries_total{namespace="live",endpoint="yuno",family="",outcome="unavailable"}', values: 0+2x500}
      - {series: 'hookbus_last_event_timestamp_seconds{namespace="sandbox",endpoint="yuno"}', values: 0+60x500}
      - {series: 'hookbus_deliveries_total{namespace="sandbox",endpoint="yuno",family="payment",outcome="published"}', values: 0+100x500}
    promql_expr_test:
      - eval_time: 7h
        expr: sum by (alertname, namespace) (ALERTS{endpoint="yuno",alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="HookbusProviderSilent",namespace="live"}', value: 1}
          - {labels: '{alertname="HookbusAuthenticationFailing",namespace="live"}', value: 1}
          - {labels: '{alertname="HookbusRefusingDeliveries",namespace="live"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'hookbus_buffer_max_bytes{instance="a"}', values: 1000x10}
      - {series: 'hookbus_buffer_bytes{endpoint="yuno",instance="a"}', values: 300x10}
      - {series: 'hookbus_buffer_bytes{endpoint="yuno",instance="b"}', values: 300x10}
      - {series: 'hookbus_buffer_bytes{endpoint="paylead",instance="a"}', values: 0x5 150x5}
    promql_expr_test:
      - {eval_time: 5m, expr: 'ALERTS{alertname="HookbusBufferFilling",alertstate="firing"}', exp_samples: []}
      - eval_time: 8m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusBufferFilling",alertstate="firing"})
        exp_samples: [{labels: '{severity="page"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_buffer_refusals_total{endpoint="paylead",reason="full"}', values: 0x5 1x5}
      - {series: 'hookbus_buffer_refusals_total{endpoint="yuno",reason="full"}', values: 0x11}
    promql_expr_test:
      - {eval_time: 5m, expr: 'ALERTS{alertname="HookbusBufferRefusing",alertstate="firing"}', exp_samples: []}
      - eval_time: 7m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusBufferRefusing",alertstate="firing"})
        exp_samples: [{labels: '{endpoint="paylead",severity="page"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_kafka_up', values: 0x20 1x20}
      - {series: 'hookbus_buffer_events{endpoint="paylead"}', values: 9x22 2x18}
      - {series: 'hookbus_buffer_stuck_events{endpoint="paylead"}', values: 0x41}
      - {series: 'hookbus_buffer_events{endpoint="yuno"}', values: 9x22 2x18}
      - {series: 'hookbus_buffer_stuck_events{endpoint="yuno"}', values: 0x22 2x18}
    promql_expr_test:
      - {eval_time: 29m, expr: 'ALERTS{alertname="HookbusBufferNotDraining",alertstate="firing"}', exp_samples: []}
      - eval_time: 33m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusBufferNotDraining",alertstate="firing"})
        exp_samples: [{labels: '{endpoint="paylead",severity="page"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_buffer_stuck_events{endpoint="yuno"}', values: 0 3 3 0 0 1x10}
    promql_expr_test:
      - {eval_time: 8m, expr: 'ALERTS{alertname="HookbusBufferStuck",alertstate="firing"}', exp_samples: []}
      - eval_time: 11m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusBufferStuck",alertstate="firing"})
        exp_samples: [{labels: '{endpoint="yuno",severity="ticket"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_buffer_left_behind_events{instance="a"}', values: 0 3 3 0 0 7x10}
    promql_expr_test:
      - {eval_time: 8m, expr: 'ALERTS{alertname="HookbusBufferLeftBehind",alertstate="firing"}', exp_samples: []}
      - eval_time: 11m
        expr: sum by (severity) (ALERTS{alertname="HookbusBufferLeftBehind",alertstate="firing"})
        exp_samples: [{labels: '{severity="ticket"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_buffer_up{instance="a"}', values: 1x15}
      - {series: 'hookbus_buffer_up{instance="b"}', values: 1 0 0 1 1 0x10}
    promql_expr_test:
      - {eval_time: 8m, expr: 'ALERTS{alertname="HookbusBufferUnavailable",alertstate="firing"}', exp_samples: []}
      - eval_time: 11m
        expr: sum by (endpoint, severity) (ALERTS{alertname="HookbusBufferUnavailable",alertstate="firing"})
        exp_samples: [{labels: '{severity="ticket"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_sync_database_up{job="one-left",instance="a"}', values: 1 0x20}
      - {series: 'hookbus_sync_database_up{job="one-left",instance="b"}', values: 1x21}
      - {series: 'hookbus_sync_kafka_up{job="one-left",instance="a"}', values: 1x21}
      - {series: 'hookbus_sync_kafka_up{job="one-left",instance="b"}', values: 1x21}
      - {series: 'hookbus_sync_database_up{job="no-database"}', values: 1 0x20}
      - {series: 'hookbus_sync_kafka_up{job="no-database"}', values: 1x21}
      - {series: 'hookbus_sync_database_up{job="gone"}', values: 1 stale}
      - {series: 'hookbus_sync_kafka_up{job="gone"}', values: 1 stale}
      - {series: 'hookbus_sync_stalled_seconds{job="stalled"}', values: 0+60x21}
      - {series: 'hookbus_sync_lag{job="slow"}', values: 20000x21}
      - {series: 'hookbus_sync_lag{job="burst"}', values: 0x10 90000x4 0x6}
      - {series: 'hookbus_sync_records_total{job="junk",outcome="unusable"}', values: 0x5 1x16}
      - {series: 'hookbus_sync_records_total{job="fine",outcome="ignored"}', values: 0+9x21}
    promql_expr_test:
      - eval_time: 20m
        expr: sum by (alertname, job) (ALERTS{alertname=~"HookbusSync.*",alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="HookbusSyncDown",job="no-database"}', value: 1}
          - {labels: '{alertname="HookbusSyncDown",job="gone"}', value: 1}
          - {labels: '{alertname="HookbusSyncBehind",job="stalled"}', value: 1}
          - {labels: '{alertname="HookbusSyncBehind",job="slow"}', value: 1}
          - {labels: '{alertname="HookbusSyncLeftOutRecords",job="junk"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'hookbus_sync_overdue_payments{provider="stripe"}', values: 500x90}
      - {series: 'hookbus_sync_overdue_payments{provider="yuno"}', values: 0+1x90}
    promql_expr_test:
      - eval_time: 80m
        expr: sum by (provider) (ALERTS{alertname="HookbusPaymentsOverdue",alertstate="firing"})
        exp_samples: [{labels: '{provider="yuno"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: 'hookbus_sync_api_events_total{endpoint="losing",kind="missed"}', values: 0x70 1x20}
      - {series: 'hookbus_sync_api_events_total{endpoint="just-started",kind="missed"}', values: _x70 5x20}
      - {series: 'hookbus_sync_api_events_total{endpoint="long-ago",kind="missed"}', values: 5x90}
      - {series: 'hookbus_sync_api_events_total{endpoint="hints",kind="detail"}', values: 0+9x90}
      - {series: 'hookbus_sync_api_tasks_total{endpoint="revoked",task="check",outcome="refused"}', values: 0+1x90}
      - {series: 'hookbus_sync_api_tasks_total{endpoint="revoked",task="check",outcome="ok"}', values: 7x90}
      - {series: 'hookbus_sync_api_tasks_total{endpoint="flaky",task="fetch",outcome="failed"}', values: 0+1x90}
      - {series: 'hookbus_sync_api_tasks_total{endpoint="flaky",task="fetch",outcome="ok"}', values: 0+9x90}
      - {series: 'hookbus_sync_api_delay_seconds{endpoint="slow"}', values: 0+60x90}
    promql_expr_test:
      - eval_time: 85m
        expr: sum by (alertname, endpoint) (ALERTS{alertname=~"HookbusAPI.*|HookbusWebhooksMissed",alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="HookbusWebhooksMissed",endpoint="losing"}', value: 1}
          - {labels: '{alertname="HookbusWebhooksMissed",endpoint="just-started"}', value: 1}
          - {labels: '{alertname="HookbusAPIFailing",endpoint="revoked"}', value: 1}
          - {labels: '{alertname="HookbusAPIBehind",endpoint="slow"}', value: 1}

  # As the Prometheus Operator labels them without honorLabels: a busy endpoint must hide no other.
  - interval: 1m
    input_series:
      - {series: 'hookbus_deliveries_total{endpoint="admin",exported_endpoint="busy",outcome="published"}', values: 0+100x500}
      - {series: 'hookbus_deliveries_total{endpoint="admin",exported_endpoint="quiet",outcome="rejected"}', values: 0+1x500}
      - {series: 'hookbus_deliveries_total{endpoint="admin",outcome="rejected"}', values: 0+5x500}
      - {series: 'hookbus_last_event_timestamp_seconds{endpoint="admin",exported_endpoint="busy"}', values: 0+60x500}
      - {series: 'hookbus_last_event_timestamp_seconds{endpoint="admin",exported_endpoint="quiet"}', values: 1x500}
    promql_expr_test:
      - eval_time: 8h
        expr: sum by (alertname, exported_endpoint) (ALERTS{alertname!="HookbusDown",alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="HookbusAuthenticationFailing",exported_endpoint="quiet"}', value: 1}
          - {labels: '{alertname="HookbusProviderSilent",exported_endpoint="quiet"}', value: 1}

  - interval: 1m
    input_series:
      - {series: 'hookbus_forward_kafka_up{job="fine"}', values: 1x21}
      - {series: 'hookbus_forward_kafka_up{job="gone"}', values: 1 stale}
      - {series: 'hookbus_forward_stalled_seconds{job="stalled"}', values: 0+60x21}
      - {series: 'hookbus_forward_lag{job="fine"}', values: 0x10 90000x4 0x6}
      - {series: 'hookbus_forward_events_total{job="gave-up",outcome="dead_lettered"}', values: 0x5 1x16}
      - {series: 'hookbus_forward_events_total{job="fine",outcome="handled"}', values: 0+9x21}
    promql_expr_test:
      - eval_time: 20m
        expr: sum by (alertname, job) (ALERTS{alertname!="HookbusDown",alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="HookbusForwardDown",job="gone"}', value: 1}
          - {labels: '{alertname="HookbusForwardBehind",job="stalled"}', value: 1}
          - {labels: '{alertname="HookbusDeadLetters",job="gave-up"}', value: 1}
