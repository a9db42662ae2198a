# Prometheus rules. ../runbook.md has an entry for each, and alerts_test.yaml their tests.
groups:
  - name: hookbus
    rules:
      - alert: HookbusDown
        expr: absent(hookbus_build_info)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No hookbus replica is being scraped."
          runbook: docs/runbook.md#hookbusdown

      - alert: HookbusKafkaFailing
        expr: min(hookbus_kafka_up) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "hookbus cannot reach Kafka. Paylead may give up after 30 minutes."
          runbook: docs/runbook.md#hookbuskafkafailing

      - alert: HookbusRefusingDeliveries
        expr: |
          sum by (endpoint) (increase(hookbus_deliveries_total{outcome="unavailable",family!=""}[5m])) > 0
          # Strangers can cause 503s that have no family, so those count only while nothing gets through.
          or (
            sum by (endpoint) (increase(hookbus_deliveries_total{outcome="unavailable"}[5m])) > 0
            unless sum by (endpoint) (increase(hookbus_deliveries_total{outcome="published"}[5m])) > 0
          )
        for: 6m
        labels: {severity: page}
        annotations:
          summary: "Deliveries to {{ $labels.endpoint }} keep getting 503. Paylead may give up after 30 minutes."
          runbook: docs/runbook.md#hookbusrefusingdeliveries

      - alert: HookbusAuthenticationFailing
        expr: |
          sum by (endpoint) (increase(hookbus_deliveries_total{outcome="rejected",endpoint!=""}[10m])) > 2
          and
          sum by (endpoint) (increase(hookbus_deliveries_total{outcome="rejected"}[10m]))
            / sum by (endpoint) (increase(hookbus_deliveries_total[10m])) > 0.2
        for: 3m
        labels: {severity: page}
        annotations:
          summary: "Over a fifth of the deliveries to {{ $labels.endpoint }} fail authentication."
          runbook: docs/runbook.md#hookbusauthenticationfailing

      - alert: HookbusDedupeUnchecked
        expr: sum(increase(hookbus_published_total{dedupe="unchecked"}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Redis is not answering, so retries are published again."
          runbook: docs/runbook.md#hookbusdedupeunchecked

      - alert: HookbusQuarantineGrowing
        expr: sum by (endpoint) (increase(hookbus_deliveries_total{outcome="quarantined"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.endpoint }} has sent bodies that hookbus does not understand."
          runbook: docs/runbook.md#hookbusquarantinegrowing

      - alert: HookbusProviderSilent
        expr: |
          time() - max by (endpoint) (max_over_time(hookbus_last_event_timestamp_seconds[1d])) > 6 * 3600
          and on (endpoint) hookbus_last_event_timestamp_seconds
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.endpoint }} has had no authentic delivery for six hours."
          runbook: docs/runbook.md#hookbusprovidersilent

      - alert: HookbusBodyTooLarge
        expr: sum by (endpoint) (increase(hookbus_deliveries_total{outcome="too_large"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.endpoint }} was sent a body over limits.body."
          runbook: docs/runbook.md#hookbusbodytoolarge

      - alert: HookbusReloadFailed
        expr: sum(increase(hookbus_config_reloads_total{result="failed"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A reload failed, and the next restart may too."
          runbook: docs/runbook.md#hookbusreloadfailed
