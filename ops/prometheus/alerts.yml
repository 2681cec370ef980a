# A job is one consumer group. Critical: consignments are not coming out enriched. Warning: look today.
groups:
  - name: waybill-flow
    rules:
      - alert: WaybillDown
        # Discovery forgets workers that are gone, so this remembers the groups of the last hours.
        expr: |
          count by (job) (last_over_time(up{job=~"waybill.*", job!="waybill-console"}[6h])) unless on (job) up == 1
          or absent(last_over_time(up{job=~"waybill.*", job!="waybill-console"}[6h]))
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No worker of {{ or $labels.job "Waybill" }} answers
          runbook_url: docs/runbook.md#waybilldown

      - alert: WaybillStalled
        expr: |
          max by (job, instance) (min_over_time(waybill_consumer_lag[3m]) and waybill_consumer_lag) > 0
          and on (job, instance) increase(waybill_transactions_total{outcome="committed"}[3m]) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has records waiting and commits nothing"
          runbook_url: docs/runbook.md#waybillstalled

      - alert: WaybillKafkaUnreachable
        # A worker reports no lag while the brokers do not answer.
        expr: waybill_partitions > 0 unless on (job, instance) waybill_consumer_lag
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot learn its lag from Kafka"
          runbook_url: docs/runbook.md#waybillkafkaunreachable

      - alert: WaybillNotReady
        expr: max by (job) (waybill_ready) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Every worker of {{ $labels.job }} is held, and /readyz says why
          runbook_url: docs/runbook.md#waybillnotready

      - alert: WaybillInputLost
        # Not increase(), which misses what a worker finds as it starts, before its first scrape.
        expr: waybill_input_lost_total > 0 unless waybill_input_lost_total == waybill_input_lost_total offset 1h
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} found {{ $value }} records removed before they were read"
          runbook_url: docs/runbook.md#waybillinputlost

      - alert: WaybillFallingBehind
        # In seconds of work, so that one threshold suits any volume.
        expr: |
          sum by (job) (max by (job, topic, partition) (waybill_consumer_lag))
          / (sum by (job) (rate(waybill_end_to_end_seconds_count[5m])) > 0) > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} has {{ $value | humanizeDuration }} of work waiting"
          runbook_url: docs/runbook.md#waybillfallingbehind

  - name: waybill-dead-letters
    rules:
      - alert: WaybillDeadLetterStorm
        expr: max by (job) (waybill_dead_letter_storm) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Every record on a partition of {{ $labels.job }} is a dead letter, so it is read slowly
          runbook_url: docs/runbook.md#waybilldeadletterstorm

      - alert: WaybillManyDeadLetters
        expr: |
          sum by (job, reason) (rate(waybill_dead_letters_total[10m]))
          / on (job) group_left sum by (job) (rate(waybill_end_to_end_seconds_count[10m])) > 0.01
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the records of {{ $labels.job }} are {{ $labels.reason }}"
          runbook_url: docs/runbook.md#waybillmanydeadletters

      - alert: WaybillBoardsFailing
        # The sender is not at fault, so one is too many.
        expr: sum by (job, reason) (increase(waybill_dead_letters_total{reason=~"unsettled|contributor_failed"}[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} has dead-lettered valid consignments as {{ $labels.reason }}"
          runbook_url: docs/runbook.md#waybillboardsfailing

  - name: waybill-workers
    rules:
      - alert: WaybillWorkerOut
        expr: (up{job=~"waybill.*"} == 0 or waybill_ready == 0) and on (job) waybill_ready == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is down or held while others work"
          runbook_url: docs/runbook.md#waybillworkerout

      - alert: WaybillRestarting
        expr: resets(process_cpu_seconds_total{job=~"waybill.*"}[30m]) > 3
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in half an hour"
          runbook_url: docs/runbook.md#waybillrestarting

      - alert: WaybillRebalancing
        expr: sum by (job) (increase(waybill_rebalances_total{kind=~"revoked|lost"}[3m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: The partitions of {{ $labels.job }} keep moving
          runbook_url: docs/runbook.md#waybillrebalancing

      - alert: WaybillAborting
        expr: |
          sum by (job) (rate(waybill_transactions_total{outcome="aborted"}[5m]))
          / sum by (job) (rate(waybill_transactions_total[5m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the transactions of {{ $labels.job }} abort"
          runbook_url: docs/runbook.md#waybillaborting

  - name: waybill-dependencies
    rules:
      - alert: WaybillProviderDown
        expr: min by (job, provider) (waybill_provider_up) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} cannot reach {{ $labels.provider }}"
          runbook_url: docs/runbook.md#waybillproviderdown

      - alert: WaybillProviderFailing
        expr: |
          sum by (job, provider) (rate(waybill_provider_calls_total{outcome=~"failed|refused"}[5m]))
          / sum by (job, provider) (rate(waybill_provider_calls_total[5m])) > 0.1
          unless on (job, provider) waybill_provider_up == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls to {{ $labels.provider }} get no answer"
          runbook_url: docs/runbook.md#waybillproviderfailing

      - alert: WaybillStoreDown
        expr: min by (job) (waybill_store_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job }} has paused, since it cannot trust its shared facts"
          runbook_url: docs/runbook.md#waybillstoredown

      - alert: WaybillNotRecording
        expr: |
          max by (job) (waybill_recorder_active) == 0
          or max by (job) (waybill_recorder_stuck) > 0
          or sum by (job) (waybill_recorder_lag) / clamp_min(sum by (job) (rate(waybill_recorded_total[5m])), 0.1) > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The results of {{ $labels.job }} are not reaching the store in time
          runbook_url: docs/runbook.md#waybillnotrecording

      - alert: WaybillEventsNotRecorded
        expr: waybill_recorder_lost_total > 0 unless waybill_recorder_lost_total == waybill_recorder_lost_total offset 1h
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} found {{ $value }} events removed before they were recorded"
          runbook_url: docs/runbook.md#waybilleventsnotrecorded

      - alert: WaybillConsoleDown
        expr: count by (job) (last_over_time(up{job="waybill-console"}[6h])) unless on (job) up == 1
        for: 3m
        labels: { severity: warning }
        annotations:
          summary: No server of the console and the API answers
          runbook_url: docs/runbook.md#waybillconsoledown

      - alert: WaybillHoldsWaiting
        expr: max by (job) (waybill_review_queue_age_seconds) > 86400
        labels: { severity: warning }
        annotations:
          summary: A parcel of {{ $labels.job }} has waited {{ $value | humanizeDuration }} for a reviewer
          runbook_url: docs/runbook.md#waybillholdswaiting

      - alert: WaybillHoldsPilingUp
        expr: >
          max by (job) (waybill_review_queue_depth) > 1000
          and max by (job) (waybill_review_queue_depth) > max by (job) (waybill_review_queue_depth offset 1h)
        for: 2h
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} parcels of {{ $labels.job }} wait for a reviewer, and the queue is still growing"
          runbook_url: docs/runbook.md#waybillholdspilingup

      - alert: WaybillEffectsRefused
        expr: sum by (job) (increase(waybill_effects_refused_total[30m])) > 0
        labels: { severity: warning }
        annotations:
          summary: The store has refused something that a rule of {{ $labels.job }} asked it to keep
          runbook_url: docs/runbook.md#waybilleffectsrefused

      - alert: WaybillFilesRefused
        expr: max by (job) (waybill_files_refused) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} has refused a changed file, and would not restart with it"
          runbook_url: docs/runbook.md#waybillfilesrefused

      - alert: WaybillListStale
        expr: max by (job, list) (waybill_list_age_seconds) > 7 * 86400
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} screens against a copy of {{ $labels.list }} that is over a week old"
          runbook_url: docs/runbook.md#waybillliststale

      - alert: WaybillRulesRefused
        expr: max by (job) (waybill_rules_refused) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.job }} has refused its changed rules, and would not restart with them"
          runbook_url: docs/runbook.md#waybillrulesrefused
