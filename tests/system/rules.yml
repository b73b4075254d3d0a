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
  # After two hours, a compile starts beside shop.jar, a disk slows down, and steal sets in.
  - interval: 1m
    input_series:
      - {series: 'pmctop_events_total{instance="a",container="prod/web/app",event="task_clock"}', values: 0+12000000000x150}
      - {series: 'pmctop_events_total{instance="a",container="prod/web/app",event="user_time"}', values: 0+9000000000x150}
      - {series: 'pmctop_events_total{instance="a",container="prod/web/app",event="system_time"}', values: 0+3000000000x150}
      - {series: 'pmctop_events_total{instance="a",container="prod/web/app",event="wait_time"}', values: 0+0x120 48000000000+48000000000x29}
      - {series: 'pmctop_events_total{instance="a",container="prod/web/app",event="throttled_time"}', values: 0+0x120 48000000000+48000000000x29}
      - {series: 'pmctop_events_total{instance="a",program="shop.jar",event="task_clock"}', values: 0+60000000000x120 7230000000000+30000000000x29}
      - {series: 'pmctop_events_total{instance="a",program="shop.jar",event="wait_time"}', values: 0+12000000000x120 1494000000000+54000000000x29}
      - {series: 'pmctop_events_total{instance="a",program="shop.jar",event="throttled_time"}', values: 0+6000000000x150}
      - {series: 'pmctop_events_total{instance="a",program="shop.jar",event="io_wait_time"}', values: 0+6000000000x120 756000000000+36000000000x29}
      - {series: 'pmctop_events_total{instance="a",program="backup",event="task_clock"}', values: 0+30000000000x150}
      - {series: 'pmctop_events_total{instance="a",program="backup",event="wait_time"}', values: 0+30000000000x150}
      - {series: 'pmctop_events_total{instance="a",program="backup",event="io_wait_time"}', values: 0+54000000000x150}
      - {series: 'pmctop_events_total{instance="a",program="cc1",event="task_clock"}', values: _x120 0+30000000000x30}
      - {series: 'pmctop_events_total{instance="a",program="cc1",event="wait_time"}', values: _x120 0+30000000000x30}
      - {series: 'pmctop_contention_seconds_total{instance="a",program="shop.jar",runner="cc1"}', values: _x120 0+30x30}
      - {series: 'pmctop_contention_seconds_total{instance="a",program="shop.jar",runner="[self]"}', values: 0+18x150}
      - {series: 'pmctop_contention_seconds_total{instance="a",program="shop.jar",runner="sshd"}', values: 0+3x150}
      - {series: 'pmctop_contention_seconds_total{instance="a",program="cc1",runner="shop.jar"}', values: _x120 0+30x30}
      - {series: 'pmctop_contention_seconds_total{instance="a",program="backup",runner="gzip"}', values: 0+30x150}
      - {series: 'pmctop_machine_cpu_seconds_total{instance="a",state="user"}', values: 0+60x150}
      - {series: 'pmctop_machine_cpu_seconds_total{instance="a",state="steal"}', values: 0+6x120 750+30x29}
      - {series: 'pmctop_machine_cpu_seconds_total{instance="a",state="idle"}', values: 0+54x120 6510+30x29}
    promql_expr_test:
      - expr: round(100 * pmctop:user:rate5m)
        eval_time: 1h
        exp_samples: [{labels: '{instance="a",container="prod/web/app"}', value: 15}]
      - expr: round(100 * pmctop:system:rate5m)
        eval_time: 1h
        exp_samples: [{labels: '{instance="a",container="prod/web/app"}', value: 5}]
      - expr: round(100 * pmctop:machine_cpu:ratio5m)
        eval_time: 1h
        exp_samples:
          - {labels: '{instance="a",state="user"}', value: 50}
          - {labels: '{instance="a",state="steal"}', value: 5}
          - {labels: '{instance="a",state="idle"}', value: 45}
    alert_rule_test:
      - {eval_time: 2h, alertname: PmctopThrottled}
      - {eval_time: 2h, alertname: PmctopIoWaitRose}
      - {eval_time: 2h, alertname: PmctopNeighbourTookCpu}
      - {eval_time: 2h, alertname: PmctopStealHigh}
      - eval_time: 140m
        alertname: PmctopThrottled
        exp_alerts:
          - exp_labels: {instance: a, container: prod/web/app, severity: warning}
            exp_annotations: {summary: "prod/web/app on a is stopped by its CPU quota for 80% of the time in which it could run"}
      - eval_time: 140m
        alertname: PmctopIoWaitRose
        exp_alerts:
          - exp_labels: {instance: a, program: shop.jar, severity: warning}
            exp_annotations: {summary: "shop.jar on a waits for I/O for 60% of a CPU's time, over twice its usual"}
      - eval_time: 140m
        alertname: PmctopNeighbourTookCpu
        exp_alerts:
          - exp_labels: {instance: a, program: shop.jar, runner: cc1, severity: warning}
            exp_annotations: {summary: "shop.jar on a waits for 50% of a CPU's time while cc1 runs in its place"}
      - eval_time: 140m
        alertname: PmctopStealHigh
        exp_alerts:
          - exp_labels: {instance: a, state: steal, severity: warning}
            exp_annotations: {summary: "The hypervisor withholds 25% of the CPU time of a"}
