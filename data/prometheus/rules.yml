# Rules for `pmctop serve`. They keep its label, whether that is command, cgroup or user.
groups:
  - name: pmctop-recording
    rules:
      # In CPUs.
      - record: pmctop:cpu:rate5m
        expr: sum without (event) (rate(pmctop_events_total{event="task_clock"}[5m])) / 1e9
      - record: pmctop:wait:rate5m
        expr: sum without (event) (rate(pmctop_events_total{event="wait_time"}[5m])) / 1e9

      # The ratios of what barely ran are noise, so those have none.
      - record: pmctop:ipc:rate5m
        expr: >
          rate(pmctop_events_total{event="instructions"}[5m])
          / ignoring (event) (rate(pmctop_events_total{event="cycles"}[5m]) > 0)
          and pmctop:cpu:rate5m >= 0.01
      - record: pmctop:mpki:rate5m
        expr: >
          1000 * rate(pmctop_events_total{event="cache_misses"}[5m])
          / ignoring (event) (rate(pmctop_events_total{event="instructions"}[5m]) > 0)
          and pmctop:cpu:rate5m >= 0.01

      # For `serve -S topdown`: each kind of pipeline slot, as a share of all four kinds.
      - record: pmctop:slots:rate5m
        expr: >
          sum without (event) (rate(pmctop_events_total{event=~"(frontend_bound|bad_speculation|backend_bound|retiring)_slots"}[5m]))
      - record: pmctop:topdown:ratio5m
        expr: >
          rate(pmctop_events_total{event=~"(frontend_bound|bad_speculation|backend_bound|memory_bound|retiring)_slots"}[5m])
          / ignoring (event) group_left () (pmctop:slots:rate5m > 0)
          and ignoring (event) pmctop:cpu:rate5m >= 0.01

      # The median of the day up to half an hour ago.
      - record: pmctop:ipc:usual
        expr: quantile_over_time(0.5, pmctop:ipc:rate5m[1d] offset 30m)
      - record: pmctop:mpki:usual
        expr: quantile_over_time(0.5, pmctop:mpki:rate5m[1d] offset 30m)

  - name: pmctop-alerts
    rules:
      - alert: PmctopIpcFell
        expr: pmctop:ipc:rate5m / pmctop:ipc:usual < 0.7 and pmctop:cpu:rate5m >= 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.command }}{{ $labels.cgroup }}{{ $labels.user }} on {{ $labels.instance }}
            runs at {{ $value | humanizePercentage }} of its usual IPC
      - alert: PmctopCacheMissesRose
        expr: pmctop:mpki:rate5m > 2 * pmctop:mpki:usual > 5 and pmctop:cpu:rate5m >= 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.command }}{{ $labels.cgroup }}{{ $labels.user }} on {{ $labels.instance }}
            has {{ $value | humanize }} cache misses per 1,000 instructions, over twice its usual
      - alert: PmctopNoHardwareCounters
        expr: pmctop_event_available{event="cycles"} == 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} has no IPC; pmctop doctor there tells why"
      - alert: PmctopStalled
        expr: >
          increase(pmctop_intervals_total[10m]) == 0
          or increase(pmctop_lost_total{what="samples"}[10m]) > 0
          or (up == 0 and on (job, instance) max_over_time(pmctop_info[1h]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "pmctop on {{ $labels.instance }} has stopped counting, or drops intervals"
