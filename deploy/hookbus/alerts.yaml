# Prometheus rules. docs/runbook.md has an entry for each, and ../alerts_test.yaml their tests.
#
# Each rule looks at one deployment at a time, so that a healthy sandbox hides nothing. Deployments
# are told apart by the labels job and namespace: scrape each under its own value of either.
#
# Without honorLabels, the Prometheus Operator renames the label endpoint to exported_endpoint. The rules work either way.
groups:
  - name: hookbus
    rules:
      - alert: HookbusDown
        expr: |
          # A deployment that was scraped in the last day and is not now, or no deployment at all.
          (
            group by (job, namespace) (last_over_time(hookbus_build_info[1d]))
            unless group by (job, namespace) (hookbus_build_info)
          )
          or absent_over_time(hookbus_build_info[1d])
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No replica of this hookbus deployment is being scraped."
          runbook: docs/runbook.md#hookbusdown

      - alert: HookbusKafkaFailing
        expr: min by (job, namespace) (hookbus_kafka_up) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "hookbus cannot reach Kafka, and is buffering deliveries in Redis."
          runbook: docs/runbook.md#hookbuskafkafailing

      - alert: HookbusRefusingDeliveries
        expr: |
          sum by (job, namespace, endpoint, exported_endpoint) (increase(hookbus_deliveries_total{outcome="unavailable",family!=""}[5m])) > 0
          # Unauthenticated clients can cause 503s that have no family, so those count only while nothing gets through.
          or (
            sum by (job, namespace, endpoint, exported_endpoint) (increase(hookbus_deliveries_total{outcome="unavailable"}[5m])) > 0
            unless sum by (job, namespace, endpoint, exported_endpoint) (increase(hookbus_deliveries_total{outcome="published"}[5m])) > 0
          )
        for: 6m
        labels: {severity: page}
        annotations:
          summary: "Deliveries to {{ or $labels.exported_endpoint $labels.endpoint }} keep getting 503."
          runbook: docs/runbook.md#hookbusrefusingdeliveries

      - alert: HookbusBufferFilling
        expr: |
          sum by (job, namespace) (max by (job, namespace, endpoint, exported_endpoint) (hookbus_buffer_bytes))
            > 0.4 * max by (job, namespace) (hookbus_buffer_max_bytes > 0)
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "The outage buffer is over 40% full. From 50%, a busy endpoint may run out of room."
          runbook: docs/runbook.md#hookbusbufferfilling

      - alert: HookbusBufferRefusing
        expr: sum by (job, namespace, endpoint, exported_endpoint, reason) (increase(hookbus_buffer_refusals_total[5m])) > 0
        labels: {severity: page}
        annotations:
          summary: "Events of {{ or $labels.exported_endpoint $labels.endpoint }} are neither published nor buffered ({{ $labels.reason }})."
          runbook: docs/runbook.md#hookbusbufferrefusing

      - alert: HookbusBufferNotDraining
        expr: |
          max by (job, namespace, endpoint, exported_endpoint) (hookbus_buffer_events - hookbus_buffer_stuck_events) > 0
          and on (job, namespace) max by (job, namespace) (max_over_time(hookbus_kafka_up[2m])) == 1
        for: 10m
        labels: {severity: page}
        annotations:
          summary: "Kafka is reachable, but buffered events of {{ or $labels.exported_endpoint $labels.endpoint }} are not being published."
          runbook: docs/runbook.md#hookbusbuffernotdraining

      - alert: HookbusBufferStuck
        expr: max by (job, namespace, endpoint, exported_endpoint) (hookbus_buffer_stuck_events) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Buffered events of {{ or $labels.exported_endpoint $labels.endpoint }} cannot be opened."
          runbook: docs/runbook.md#hookbusbufferstuck

      - alert: HookbusBufferLeftBehind
        expr: max by (job, namespace) (hookbus_buffer_left_behind_events) > 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "Buffered events were left behind by a change of configuration, or by a deployment that has stopped."
          runbook: docs/runbook.md#hookbusbufferleftbehind

      - alert: HookbusBufferUnavailable
        expr: min by (job, namespace) (hookbus_buffer_up) == 0
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: "The outage buffer is not working, so a Kafka outage could lose events."
          runbook: docs/runbook.md#hookbusbufferunavailable

      - alert: HookbusAuthenticationFailing
        expr: |
          sum by (job, namespace, endpoint, exported_endpoint) (increase(hookbus_deliveries_total{outcome="rejected"}[10m])) > 2
          and
          sum by (job, namespace, endpoint, exported_endpoint) (increase(hookbus_deliveries_total{outcome="rejected"}[10m]))
            / sum by (job, namespace, endpoint, exported_endpoint) (increase(hookbus_deliveries_total[10m])) > 0.2
          # Requests to paths that are no endpoint do not count.
          unless on (job, namespace, endpoint, exported_endpoint) hookbus_deliveries_total{endpoint=""}
          unless on (job, namespace, endpoint, exported_endpoint) (hookbus_deliveries_total{exported_endpoint=""} and on (job, namespace) hookbus_deliveries_total{exported_endpoint!=""})
        for: 3m
        labels: {severity: page}
        annotations:
          summary: "Over a fifth of the deliveries to {{ or $labels.exported_endpoint $labels.endpoint }} fail authentication."
          runbook: docs/runbook.md#hookbusauthenticationfailing

      - alert: HookbusDedupeUnchecked
        expr: sum by (job, namespace) (increase(hookbus_published_total{dedupe="unchecked"}[5m])) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "Redis is not answering, so retries are published again."
          runbook: docs/runbook.md#hookbusdedupeunchecked

      - alert: HookbusQuarantineGrowing
        expr: sum by (job, namespace, endpoint, exported_endpoint) (increase(hookbus_deliveries_total{outcome="quarantined"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ or $labels.exported_endpoint $labels.endpoint }} has sent bodies that hookbus does not understand."
          runbook: docs/runbook.md#hookbusquarantinegrowing

      - alert: HookbusProviderSilent
        expr: |
          time() - max by (job, namespace, endpoint, exported_endpoint) (max_over_time(hookbus_last_event_timestamp_seconds[1d])) > 6 * 3600
          and on (job, namespace, endpoint, exported_endpoint) hookbus_last_event_timestamp_seconds
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "{{ or $labels.exported_endpoint $labels.endpoint }} has had no authentic delivery for six hours."
          runbook: docs/runbook.md#hookbusprovidersilent

      - alert: HookbusBodyTooLarge
        expr: sum by (job, namespace, endpoint, exported_endpoint) (increase(hookbus_deliveries_total{outcome="too_large"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ or $labels.exported_endpoint $labels.endpoint }} was sent a body over limits.body."
          runbook: docs/runbook.md#hookbusbodytoolarge

      - alert: HookbusReloadFailed
        expr: sum by (job, namespace) (increase(hookbus_config_reloads_total{result="failed"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "A reload failed, and the next restart may too."
          runbook: docs/runbook.md#hookbusreloadfailed

  # Every sync process reports the figures of the whole table, so these take their max.
  - name: hookbus-sync
    rules:
      - alert: HookbusSyncDown
        expr: |
          group by (job, namespace) (last_over_time(hookbus_sync_database_up[1d]))
          unless (max by (job, namespace) (hookbus_sync_database_up * hookbus_sync_kafka_up) == 1)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "No sync process is running that reaches both Kafka and the database."
          runbook: docs/runbook.md#hookbussyncdown

      - alert: HookbusSyncBehind
        expr: |
          max by (job, namespace) (hookbus_sync_stalled_seconds) > 60
          or sum by (job, namespace) (min_over_time(hookbus_sync_lag[10m])) > 10000
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "The payments in the database and on the payments topic are out of date."
          runbook: docs/runbook.md#hookbussyncbehind

      - alert: HookbusSyncLeftOutRecords
        expr: sum by (job, namespace) (increase(hookbus_sync_records_total{outcome="unusable"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "sync has left out records, so a payment may lack an event."
          runbook: docs/runbook.md#hookbussyncleftoutrecords

      - alert: HookbusPaymentsOverdue
        expr: |
          # Some payments are never completed, so it is the rise that tells of lost webhooks.
          max by (job, namespace, provider) (hookbus_sync_overdue_payments)
          - max by (job, namespace, provider) (hookbus_sync_overdue_payments offset 1h) >= 20
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "More and more payments at {{ $labels.provider }} stay pending."
          runbook: docs/runbook.md#hookbuspaymentsoverdue

      - alert: HookbusWebhooksMissed
        expr: |
          # The second part is for what a process finds before its first scrape.
          sum by (job, namespace, endpoint, exported_endpoint) (
            increase(hookbus_sync_api_events_total{kind="missed"}[1h]) > 0
            or (hookbus_sync_api_events_total{kind="missed"} > 0 unless hookbus_sync_api_events_total offset 1h)
          )
        labels: {severity: ticket}
        annotations:
          summary: "Webhooks to {{ or $labels.exported_endpoint $labels.endpoint }} are being lost. The provider's API has made up for some."
          runbook: docs/runbook.md#hookbuswebhooksmissed

      - alert: HookbusAPIFailing
        expr: |
          sum by (job, namespace, endpoint, exported_endpoint, task) (increase(hookbus_sync_api_tasks_total{outcome=~"refused|failed"}[1h])) > 0
          unless sum by (job, namespace, endpoint, exported_endpoint, task) (increase(hookbus_sync_api_tasks_total{outcome="ok"}[30m])) > 0
        for: 20m
        labels: {severity: ticket}
        annotations:
          summary: "The provider of {{ or $labels.exported_endpoint $labels.endpoint }} cannot be asked ({{ $labels.task }}), so missed webhooks go unnoticed."
          runbook: docs/runbook.md#hookbusapifailing

      - alert: HookbusAPIBehind
        expr: max by (job, namespace, endpoint, exported_endpoint) (hookbus_sync_api_delay_seconds) > 3600
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "Fetches for {{ or $labels.exported_endpoint $labels.endpoint }} have waited for over an hour."
          runbook: docs/runbook.md#hookbusapibehind

  # Scrape each group under a job of its own.
  - name: hookbus-forward
    rules:
      - alert: HookbusForwardDown
        expr: |
          group by (job, namespace) (last_over_time(hookbus_forward_kafka_up[1d]))
          unless (max by (job, namespace) (hookbus_forward_kafka_up) == 1)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "No forwarder of {{ $labels.job }} is running that reaches Kafka."
          runbook: docs/runbook.md#hookbusforwarddown

      - alert: HookbusForwardBehind
        expr: |
          max by (job, namespace) (hookbus_forward_stalled_seconds) > 60
          or sum by (job, namespace) (min_over_time(hookbus_forward_lag[10m])) > 10000
          or max by (job, namespace) (hookbus_forward_missing_topics) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "The service behind {{ $labels.job }} is not getting its events."
          runbook: docs/runbook.md#hookbusforwardbehind

      - alert: HookbusDeadLetters
        expr: sum by (job, namespace) (increase(hookbus_forward_events_total{outcome="dead_lettered"}[1h])) > 0
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.job }} has given up on events, and put them in its dead-letter topic."
          runbook: docs/runbook.md#hookbusdeadletters
