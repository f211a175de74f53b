# For rule_files in prometheus.yml. Counts are summed before they are divided, and a ratio is left
# out where nothing was counted. A series has the label name, the label cgroup, or both.
groups:
  - name: stalltop-fleet
    rules:
      - record: name:stalltop_instructions_per_cycle:ratio_rate5m
        expr: |
          sum by (name, cgroup) (rate(stalltop_instructions_total[5m]))
          / (sum by (name, cgroup) (rate(stalltop_cycles_total[5m])) > 0)
      - record: name:stalltop_backend_stalled_per_cycle:ratio_rate5m
        expr: |
          sum by (name, cgroup) (rate(stalltop_backend_stalled_cycles_total[5m]))
          / (sum by (name, cgroup) (rate(stalltop_backend_covered_cycles_total[5m])) > 0)
      - record: name:stalltop_llc_misses_per_kiloinstruction:ratio_rate5m
        expr: |
          1000 * sum by (name, cgroup) (rate(stalltop_llc_misses_total[5m]))
          / (sum by (name, cgroup) (rate(stalltop_llc_covered_instructions_total[5m])) > 0)
      - record: name:stalltop_wasted_cpu_seconds:rate5m
        expr: sum by (name, cgroup) (rate(stalltop_wasted_cpu_seconds_total[5m]))
      - record: name_verdict:stalltop_wasted_cpu_seconds:rate5m
        expr: sum by (name, cgroup, verdict) (rate(stalltop_verdict_wasted_cpu_seconds_total[5m]))

  - name: stalltop-alerts
    rules:
      # Misses that at 200 cycles each would explain 30% of the cycles; 5% of a CPU; where it can be
      # counted, a back end that is stalled for 40% of the time; and a low IPC, or else 60% of
      # stalls. The window is short because a burst stays in it after it has ended.
      - alert: StalltopMemoryBound
        expr: |
          rate(stalltop_instructions_total[3m]) / rate(stalltop_cycles_total[3m])
          and
            200 * rate(stalltop_llc_misses_total[3m])
            / rate(stalltop_llc_covered_instructions_total[3m])
            * rate(stalltop_instructions_total[3m]) / rate(stalltop_cycles_total[3m]) >= 0.3
          and rate(stalltop_cpu_seconds_total[3m]) >= 0.05
          unless
            rate(stalltop_backend_stalled_cycles_total[3m])
            / rate(stalltop_backend_covered_cycles_total[3m]) < 0.4
          unless (
            rate(stalltop_instructions_total[3m]) / rate(stalltop_cycles_total[3m]) >= 1
            unless
              rate(stalltop_backend_stalled_cycles_total[3m])
              / rate(stalltop_backend_covered_cycles_total[3m]) > 0.6
          )
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.name $labels.cgroup }} on {{ $labels.instance }} has stalled on cache or DRAM accesses
            for ten minutes, at an IPC of {{ printf "%.2f" $value }}.
      # This one needs no PMU. It divides by all of the CPU time, so that time without a verdict
      # counts against the alert.
      - alert: StalltopWastedCPU
        expr: |
          rate(stalltop_wasted_cpu_seconds_total[3m]) >= 0.25
          and
            rate(stalltop_wasted_cpu_seconds_total[3m])
            / rate(stalltop_cpu_seconds_total[3m]) >= 0.4
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.name $labels.cgroup }} on {{ $labels.instance }} has wasted about
            {{ printf "%.1f" $value }} CPUs for ten minutes.
      - alert: StalltopThrottled
        expr: |
          rate(stalltop_limited_cpu_seconds_total{limited_by="quota"}[3m])
          / ignoring (limited_by) rate(stalltop_cpu_seconds_total[3m]) >= 0.75
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ or $labels.name $labels.cgroup }} on {{ $labels.instance }} has been throttled by a
            CPU quota for ten minutes.
      - alert: StalltopShortOfCPUs
        expr: max by (instance) (avg_over_time(stalltop_short_of_cpus[3m])) >= 0.75
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has been short of CPUs for fifteen minutes."
      - alert: StalltopStale
        expr: |
          timestamp(stalltop_last_refresh_timestamp_seconds)
          - stalltop_last_refresh_timestamp_seconds > 3 * stalltop_refresh_interval_seconds + 60
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: stalltop on {{ $labels.instance }} has stopped refreshing its file.
