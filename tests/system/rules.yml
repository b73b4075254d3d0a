# For `promtool test rules`, on made-up series. db is steady for two hours, and then slows down.
rule_files: [../../data/prometheus/rules.yml]
evaluation_interval: 1m
group_eval_order: [pmctop-recording, pmctop-alerts]
tests:
  - interval: 1m
    input_series:
      - {series: 'pmctop_events_total{instance="a",command="db",event="task_clock"}', values: 0+60000000000x150}
      - {series: 'pmctop_events_total{instance="a",command="db",event="wait_time"}', values: 0+30000000000x150}
      - {series: 'pmctop_events_total{instance="a",command="db",event="cycles"}', values: 0+60000x150}
      - {series: 'pmctop_events_total{instance="a",command="db",event="instructions"}', values: 0+120000x120 14460000+60000x29}
      - {series: 'pmctop_events_total{instance="a",command="db",event="cache_misses"}', values: 0+480x120 58560+960x29}
      - {series: 'pmctop_events_total{instance="a",command="db",event="frontend_bound_slots"}', values: 0+600x150}
      - {series: 'pmctop_events_total{instance="a",command="db",event="bad_speculation_slots"}', values: 0+300x150}
      - {series: 'pmctop_events_total{instance="a",command="db",event="backend_bound_slots"}', values: 0+3600x150}
      - {series: 'pmctop_events_total{instance="a",command="db",event="memory_bound_slots"}', values: 0+3000x150}
      - {series: 'pmctop_events_total{instance="a",command="db",event="retiring_slots"}', values: 0+1500x150}
      - {series: 'pmctop_events_total{instance="a",command="tiny",event="task_clock"}', values: 0+60x150}
      - {series: 'pmctop_events_total{instance="a",command="tiny",event="cycles"}', values: 0+60x150}
      - {series: 'pmctop_events_total{instance="a",command="tiny",event="instructions"}', values: 0+120x120 14401+1x29}
      - {series: 'pmctop_event_available{instance="a",event="cycles"}', values: 1+0x150}
      - {series: 'pmctop_event_available{instance="b",event="cycles"}', values: 0+0x150}
      - {series: 'pmctop_intervals_total{instance="a"}', values: 0+60x150}
      - {series: 'pmctop_intervals_total{instance="b"}', values: 0+60x120 7200+0x29}
    promql_expr_test:
      - expr: pmctop:ipc:rate5m
        eval_time: 1h
        exp_samples: [{labels: 'pmctop:ipc:rate5m{instance="a",command="db"}', value: 2}]
      - expr: round(pmctop:mpki:rate5m, 0.001)
        eval_time: 1h
        exp_samples: [{labels: '{instance="a",command="db"}', value: 4}]
      - expr: round(pmctop:wait:rate5m, 0.001)
        eval_time: 1h
        exp_samples: [{labels: '{instance="a",command="db"}', value: 0.5}]
      - expr: round(100 * pmctop:topdown:ratio5m)
        eval_time: 1h
        exp_samples:
          - {labels: '{instance="a",command="db",event="frontend_bound_slots"}', value: 10}
          - {labels: '{instance="a",command="db",event="bad_speculation_slots"}', value: 5}
          - {labels: '{instance="a",command="db",event="backend_bound_slots"}', value: 60}
          - {labels: '{instance="a",command="db",event="memory_bound_slots"}', value: 50}
          - {labels: '{instance="a",command="db",event="retiring_slots"}', value: 25}
    alert_rule_test:
      - {eval_time: 2h, alertname: PmctopIpcFell}
      - {eval_time: 2h, alertname: PmctopCacheMissesRose}
      - {eval_time: 2h, alertname: PmctopStalled}
      - eval_time: 140m
        alertname: PmctopIpcFell
        exp_alerts:
          - exp_labels: {instance: a, command: db, severity: warning}
            exp_annotations: {summary: db on a runs at 50% of its usual IPC}
      - eval_time: 140m
        alertname: PmctopCacheMissesRose
        exp_alerts:
          - exp_labels: {instance: a, command: db, severity: warning}
            exp_annotations: {summary: "db on a has 16 cache misses per 1,000 instructions, over twice its usual"}
      - eval_time: 140m
        alertname: PmctopNoHardwareCounters
        exp_alerts:
          - exp_labels: {instance: b, event: cycles, severity: info}
            exp_annotations: {summary: b has no IPC; pmctop doctor there tells why}
      - eval_time: 140m
        alertname: PmctopStalled
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: "pmctop on b has stopped counting, or drops intervals"}
