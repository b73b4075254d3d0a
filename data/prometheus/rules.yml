# Rules for `pmctop serve`. They keep its label, whether that is command, program, user, cgroup or
# container. Prometheus renames the last to exported_container if the target has such a label too.
groups:
  - name: pmctop-recording
    rules:
      # In CPUs.
      - record: pmctop:cpu:rate5m
        expr: sum without (event) (rate(pmctop_events_total{event="task_clock"}[5m])) / 1e9
      - record: pmctop:wait:rate5m
        expr: sum without (event) (rate(pmctop_events_total{event="wait_time"}[5m])) / 1e9
      - record: pmctop:user:rate5m
        expr: sum without (event) (rate(pmctop_events_total{event="user_time"}[5m])) / 1e9
      - record: pmctop:system:rate5m
        expr: sum without (event) (rate(pmctop_events_total{event="system_time"}[5m])) / 1e9
      - record: pmctop:throttled:rate5m
        expr: sum without (event) (rate(pmctop_events_total{event="throttled_time"}[5m])) / 1e9
      - record: pmctop:io_wait:rate5m
        expr: sum without (event) (rate(pmctop_events_total{event="io_wait_time"}[5m])) / 1e9
      - record: pmctop:contention:rate5m
        expr: rate(pmctop_contention_seconds_total[5m])

      # Each state's share of the time of all CPUs.
      - record: pmctop:machine_cpu:ratio5m
        expr: >
          rate(pmctop_machine_cpu_seconds_total[5m])
          / ignoring (state) group_left ()
          (sum without (state) (rate(pmctop_machine_cpu_seconds_total[5m])) > 0)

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
      - record: pmctop:wait:usual
        expr: quantile_over_time(0.5, pmctop:wait:rate5m[1d] offset 30m)
      - record: pmctop:io_wait:usual
        expr: quantile_over_time(0.5, pmctop:io_wait:rate5m[1d] offset 30m)

  - name: pmctop-alerts
    rules:
      - alert: PmctopIpcFell
        expr: pmctop:ipc:rate5m / pmctop:ipc:usual < 0.7 and pmctop:cpu:rate5m >= 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels }}{{ or .command .program .user .cgroup .exported_container .container }}{{ end }}
            on {{ $labels.instance }} runs at {{ $value | humanizePercentage }} of its usual IPC
      - alert: PmctopCacheMissesRose
        expr: pmctop:mpki:rate5m > 2 * pmctop:mpki:usual > 5 and pmctop:cpu:rate5m >= 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels }}{{ or .command .program .user .cgroup .exported_container .container }}{{ end }}
            on {{ $labels.instance }} has {{ $value | humanize }} cache misses per 1,000 instructions, over twice its usual
      - alert: PmctopThrottled
        expr: >
          pmctop:throttled:rate5m / (pmctop:cpu:rate5m + pmctop:wait:rate5m) > 0.25
          and pmctop:throttled:rate5m >= 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels }}{{ or .command .program .user .cgroup .exported_container .container }}{{ end }}
            on {{ $labels.instance }} is stopped by its CPU quota for {{ $value | humanizePercentage }}
            of the time in which it could run
      # Some programs always wait for a disk, so only a rise is reported.
      - alert: PmctopIoWaitRose
        expr: pmctop:io_wait:rate5m > 2 * pmctop:io_wait:usual > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels }}{{ or .command .program .user .cgroup .exported_container .container }}{{ end }}
            on {{ $labels.instance }} waits for I/O for {{ $value | humanizePercentage }} of a CPU's time,
            over twice its usual
      # The neighbour waits as well. It is not reported if it is new, or always waits that much.
      - alert: PmctopNeighbourTookCpu
        expr: >
          (pmctop:contention:rate5m{runner!="[self]"} >= 0.1)
          > ignoring (runner) group_left () 0.25 * pmctop:cpu:rate5m
          and ignoring (runner) pmctop:wait:rate5m > 2 * pmctop:wait:usual
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ with $labels }}{{ or .command .program .user .cgroup .exported_container .container }}{{ end }}
            on {{ $labels.instance }} waits for {{ $value | humanizePercentage }} of a CPU's time
            while {{ $labels.runner }} runs in its place
      - alert: PmctopStealHigh
        expr: pmctop:machine_cpu:ratio5m{state="steal"} > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            The hypervisor withholds {{ $value | humanizePercentage }} of the CPU time of {{ $labels.instance }}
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
