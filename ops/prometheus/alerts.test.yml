# Each case lists every alert that fires, so that one firing beside the expected one fails it too.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a busy group with a few bad records and one rebalance is quiet
    interval: 1m
    input_series:
      - &up { series: 'up{job="waybill", instance="a"}', values: 1x40 }
      - &ready { series: 'waybill_ready{job="waybill", instance="a"}', values: 1x40 }
      - &owns { series: 'waybill_partitions{job="waybill", instance="a"}', values: 1x40 }
      - &lag { series: 'waybill_consumer_lag{job="waybill", instance="a", topic="in", partition="0"}', values: 500x40 }
      - &records { series: 'waybill_end_to_end_seconds_count{job="waybill", instance="a"}', values: 0+60000x40 }
      - &commits { series: 'waybill_transactions_total{job="waybill", instance="a", outcome="committed"}', values: 0+600x40 }
      - { series: 'waybill_transactions_total{job="waybill", instance="a", outcome="aborted"}', values: 0+1x40 }
      - { series: 'waybill_dead_letters_total{job="waybill", instance="a", reason="invalid"}', values: 0+60x40 }
      - { series: 'waybill_rebalances_total{job="waybill", instance="a", kind="revoked"}', values: 0x20 1x20 }
      - { series: 'process_cpu_seconds_total{job="waybill", instance="a"}', values: 0+5x20 0+5x20 }
      - { series: 'up{job="another program", instance="z"}', values: 0x40 }
    promql_expr_test:
      - expr: count by (alertname) (last_over_time(ALERTS{alertstate="firing"}[1h]))
        eval_time: 40m
        exp_samples: []

  - name: an idle group is quiet
    interval: 1m
    input_series:
      - *up
      - *ready
      - *owns
      - { series: 'waybill_consumer_lag{job="waybill", instance="a", topic="in", partition="0"}', values: 0x40 }
      - { series: 'waybill_end_to_end_seconds_count{job="waybill", instance="a"}', values: 9x40 }
      - { series: 'waybill_dead_letters_total{job="waybill", instance="a", reason="unsettled"}', values: 1x40 }
      - &no_commits { series: 'waybill_transactions_total{job="waybill", instance="a", outcome="committed"}', values: 7x40 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 40m, exp_samples: [] }

  - name: no worker was ever scraped
    interval: 1m
    input_series: []
    alert_rule_test:
      - alertname: WaybillDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: No worker of Waybill answers, runbook_url: "docs/runbook.md#waybilldown" }

  - name: one group vanishes from discovery while another runs
    interval: 1m
    input_series:
      - *up
      - { series: 'up{job="waybill-returns", instance="b"}', values: 1x10 stale }
    promql_expr_test:
      - { expr: *firing, eval_time: 12m, exp_samples: [] }
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="WaybillDown", job="waybill-returns"}', value: 1 }]

  - name: every worker is down
    interval: 1m
    input_series:
      - { series: 'up{job="waybill", instance="a"}', values: 0x20 }
      - { series: 'up{job="waybill", instance="b"}', values: 0x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m, exp_samples: [{ labels: '{alertname="WaybillDown"}', value: 1 }] }

  - name: records wait and nothing commits
    interval: 1m
    input_series: [*up, *ready, *owns, *lag, *no_commits]
    promql_expr_test:
      - { expr: *firing, eval_time: 20m, exp_samples: [{ labels: '{alertname="WaybillStalled"}', value: 1 }] }

  - name: a worker owns partitions and has no lag to report
    interval: 1m
    input_series: [*up, *ready, *owns]
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [] }
      - { expr: *firing, eval_time: 6m, exp_samples: [{ labels: '{alertname="WaybillKafkaUnreachable"}', value: 1 }] }

  - name: every worker is held
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_ready{job="waybill", instance="a"}', values: 0x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m, exp_samples: [{ labels: '{alertname="WaybillNotReady"}', value: 1 }] }

  - name: one worker is down, one is held and one works
    interval: 1m
    input_series:
      - *up
      - *ready
      - { series: 'up{job="waybill", instance="b"}', values: 0x20 }
      - { series: 'waybill_ready{job="waybill", instance="c"}', values: 0x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 9m, exp_samples: [] }
      - { expr: *firing, eval_time: 11m, exp_samples: [{ labels: '{alertname="WaybillWorkerOut"}', value: 2 }] }

  - name: input is found lost before a worker's first scrape, and again two hours later
    interval: 1m
    input_series:
      - { series: 'up{job="waybill", instance="a"}', values: 1x130 }
      - { series: 'waybill_input_lost_total{job="waybill", instance="a"}', values: 70x120 75x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 1m, exp_samples: &input_lost [{ labels: '{alertname="WaybillInputLost"}', value: 1 }] }
      - { expr: *firing, eval_time: 70m, exp_samples: [] }
      - { expr: *firing, eval_time: 125m, exp_samples: *input_lost }

  - name: the lag is ten minutes of work
    interval: 1m
    input_series:
      - *up
      - *records
      - *commits
      - { series: 'waybill_consumer_lag{job="waybill", instance="a", topic="in", partition="0"}', values: 630500x40 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m, exp_samples: [{ labels: '{alertname="WaybillFallingBehind"}', value: 1 }] }
    alert_rule_test:
      - alertname: WaybillFallingBehind
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, job: waybill }
            exp_annotations: { summary: waybill has 10m 30s of work waiting, runbook_url: "docs/runbook.md#waybillfallingbehind" }

  - name: the storm breaker trips, then a record succeeds
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_dead_letter_storm{job="waybill", instance="a"}', values: 1x4 0x4 }
    promql_expr_test:
      - { expr: *firing, eval_time: 2m, exp_samples: [{ labels: '{alertname="WaybillDeadLetterStorm"}', value: 1 }] }
      - { expr: *firing, eval_time: 6m, exp_samples: [] }

  - name: one record in twenty is invalid
    interval: 1m
    input_series:
      - *up
      - *records
      - { series: 'waybill_dead_letters_total{job="waybill", instance="a", reason="invalid"}', values: 0+3000x40 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m, exp_samples: [{ labels: '{alertname="WaybillManyDeadLetters"}', value: 1 }] }

  - name: a single board does not settle
    interval: 1m
    input_series:
      - *up
      - *records
      - { series: 'waybill_dead_letters_total{job="waybill", instance="a", reason="unsettled"}', values: 0x2 1x38 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [{ labels: '{alertname="WaybillBoardsFailing"}', value: 1 }] }
      - { expr: *firing, eval_time: 40m, exp_samples: [] }

  - name: a worker crashes every three minutes
    interval: 1m
    input_series:
      - *up
      - { series: 'process_cpu_seconds_total{job="waybill", instance="a"}', values: 1+1x2 1+1x2 1+1x2 1+1x2 1+1x2 }
    promql_expr_test:
      - { expr: *firing, eval_time: 10m, exp_samples: [] }
      - { expr: *firing, eval_time: 13m, exp_samples: [{ labels: '{alertname="WaybillRestarting"}', value: 1 }] }

  - name: a worker loses its partitions every minute
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_rebalances_total{job="waybill", instance="a", kind="lost"}', values: 0+1x40 }
    promql_expr_test:
      - { expr: *firing, eval_time: 15m, exp_samples: [] }
      - { expr: *firing, eval_time: 25m, exp_samples: [{ labels: '{alertname="WaybillRebalancing"}', value: 1 }] }

  - name: one transaction in seven aborts
    interval: 1m
    input_series:
      - *up
      - *commits
      - { series: 'waybill_transactions_total{job="waybill", instance="a", outcome="aborted"}', values: 0+100x40 }
    promql_expr_test:
      - { expr: *firing, eval_time: 20m, exp_samples: [{ labels: '{alertname="WaybillAborting"}', value: 1 }] }

  - name: a provider fails often, and then altogether
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_provider_up{job="waybill", instance="a", provider="p"}', values: 1x20 0x20 }
      - { series: 'waybill_provider_calls_total{job="waybill", instance="a", provider="p", outcome="answered"}', values: 0+80x20 1600x20 }
      - { series: 'waybill_provider_calls_total{job="waybill", instance="a", provider="p", outcome="failed"}', values: 0+20x40 }
    promql_expr_test:
      - { expr: *firing, eval_time: 18m, exp_samples: [{ labels: '{alertname="WaybillProviderFailing"}', value: 1 }] }
      - { expr: *firing, eval_time: 30m, exp_samples: [{ labels: '{alertname="WaybillProviderDown"}', value: 1 }] }

  - name: the store goes away
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_store_up{job="waybill", instance="a"}', values: 1x4 0x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 6m, exp_samples: [] }
      - { expr: *firing, eval_time: 8m, exp_samples: [{ labels: '{alertname="WaybillStoreDown"}', value: 1 }] }

  - name: the recorder keeps up, then sticks
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_recorder_active{job="waybill", instance="a"}', values: 1x40 }
      - { series: 'waybill_recorder_active{job="waybill", instance="b"}', values: 0x40 }
      - { series: 'waybill_recorder_lag{job="waybill", instance="a"}', values: 900x40 }
      - { series: 'waybill_recorded_total{job="waybill", instance="a"}', values: 0+60000x15 900000x25 }
    promql_expr_test:
      - { expr: *firing, eval_time: 15m, exp_samples: [] }
      - { expr: *firing, eval_time: 35m, exp_samples: [{ labels: '{alertname="WaybillNotRecording"}', value: 1 }] }

  - name: one partition waits at an event that cannot be read
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_recorder_stuck{job="waybill", instance="a"}', values: 1x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 11m, exp_samples: [{ labels: '{alertname="WaybillNotRecording"}', value: 1 }] }

  - name: events are found lost to the store
    interval: 1m
    input_series:
      - { series: 'up{job="waybill", instance="a"}', values: 1x80 }
      - { series: 'waybill_recorder_lost_total{job="waybill", instance="a"}', values: 70x80 }
    promql_expr_test:
      - { expr: *firing, eval_time: 1m, exp_samples: [{ labels: '{alertname="WaybillEventsNotRecorded"}', value: 1 }] }
      - { expr: *firing, eval_time: 70m, exp_samples: [] }

  - name: the console is down while the workers run
    interval: 1m
    input_series:
      - *up
      - { series: 'up{job="waybill-console", instance="c"}', values: 1x5 0x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 7m, exp_samples: [] }
      - { expr: *firing, eval_time: 10m, exp_samples: [{ labels: '{alertname="WaybillConsoleDown"}', value: 1 }] }

  - name: a hold waits for more than a day
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_review_queue_age_seconds{job="waybill", instance="a"}', values: 86000+60x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 5m, exp_samples: [] }
      - { expr: *firing, eval_time: 10m, exp_samples: [{ labels: '{alertname="WaybillHoldsWaiting"}', value: 1 }] }

  - name: a long queue of holds grows for hours, and then is worked off
    interval: 1m
    input_series:
      - { series: 'up{job="waybill", instance="a"}', values: 1x300 }
      - { series: 'waybill_review_queue_depth{job="waybill", instance="a"}', values: 1000+5x200 2000-10x99 }
    promql_expr_test:
      - { expr: *firing, eval_time: 170m, exp_samples: [] }
      - { expr: *firing, eval_time: 190m, exp_samples: [{ labels: '{alertname="WaybillHoldsPilingUp"}', value: 1 }] }
      - { expr: *firing, eval_time: 240m, exp_samples: [] }

  - name: no worker is recording
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_recorder_active{job="waybill", instance="a"}', values: 0x20 }
    promql_expr_test:
      - { expr: *firing, eval_time: 11m, exp_samples: [{ labels: '{alertname="WaybillNotRecording"}', value: 1 }] }

  - name: the store refuses one effect
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_effects_refused_total{job="waybill", instance="a"}', values: 0x2 1x38 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [{ labels: '{alertname="WaybillEffectsRefused"}', value: 1 }] }
      - { expr: *firing, eval_time: 40m, exp_samples: [] }

  - name: a broken catalogue is left on disk
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_files_refused{job="waybill", instance="a"}', values: 1x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [] }
      - { expr: *firing, eval_time: 6m, exp_samples: [{ labels: '{alertname="WaybillFilesRefused"}', value: 1 }] }

  - name: a list of denied parties has not been imported for a week
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_list_age_seconds{job="waybill", instance="a", list="un"}', values: 604700+60x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [] }
      - { expr: *firing, eval_time: 8m, exp_samples: [{ labels: '{alertname="WaybillListStale"}', value: 1 }] }

  - name: broken rules are left on disk
    interval: 1m
    input_series:
      - *up
      - { series: 'waybill_rules_refused{job="waybill", instance="a"}', values: 1x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m, exp_samples: [] }
      - { expr: *firing, eval_time: 6m, exp_samples: [{ labels: '{alertname="WaybillRulesRefused"}', value: 1 }] }
