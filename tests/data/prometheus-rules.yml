# For promtool test rules.
rule_files: [../../contrib/prometheus/stalltop.rules.yml]
evaluation_interval: 1m

tests:
  - name: ratios weigh machines by their work, and leave out what was not counted
    interval: 1m
    input_series:
      - {series: 'stalltop_cpu_seconds_total{name="db",instance="a"}', values: 0+60x20}
      - {series: 'stalltop_cycles_total{name="db",instance="a"}', values: 0+180x20}
      - {series: 'stalltop_instructions_total{name="db",instance="a"}', values: 0+60x20}
      - {series: 'stalltop_llc_misses_total{name="db",instance="a"}', values: 0+15x20}
      - {series: 'stalltop_llc_covered_instructions_total{name="db",instance="a"}', values: 0+60x20}
      - {series: 'stalltop_backend_stalled_cycles_total{name="db",instance="a"}', values: 0+135x20}
      - {series: 'stalltop_backend_covered_cycles_total{name="db",instance="a"}', values: 0+180x20}
      - {series: 'stalltop_cycles_total{name="db",instance="b"}', values: 0+60x20}
      - {series: 'stalltop_instructions_total{name="db",instance="b"}', values: 0+120x20}
      - {series: 'stalltop_cycles_total{name="idle",instance="a"}', values: 0+0x20}
      - {series: 'stalltop_instructions_total{name="idle",instance="a"}', values: 0+0x20}
    promql_expr_test:
      - expr: name:stalltop_instructions_per_cycle:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'name:stalltop_instructions_per_cycle:ratio_rate5m{name="db"}'
            value: 0.75
      - expr: name:stalltop_backend_stalled_per_cycle:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'name:stalltop_backend_stalled_per_cycle:ratio_rate5m{name="db"}'
            value: 0.75
      - expr: name:stalltop_llc_misses_per_kiloinstruction:ratio_rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'name:stalltop_llc_misses_per_kiloinstruction:ratio_rate5m{name="db"}'
            value: 250

  - name: memory-bound fires after ten minutes, whether or not stalls can be counted
    interval: 1m
    input_series:
      - {series: 'stalltop_cpu_seconds_total{name="db",instance="a"}', values: 0+60x20}
      - {series: 'stalltop_cycles_total{name="db",instance="a"}', values: 0+1000x20}
      - {series: 'stalltop_instructions_total{name="db",instance="a"}', values: 0+250x20}
      - {series: 'stalltop_llc_misses_total{name="db",instance="a"}', values: 0+10x20}
      - {series: 'stalltop_llc_covered_instructions_total{name="db",instance="a"}', values: 0+250x20}
      - {series: 'stalltop_backend_stalled_cycles_total{name="db",instance="a"}', values: 0+800x20}
      - {series: 'stalltop_backend_covered_cycles_total{name="db",instance="a"}', values: 0+1000x20}
      - {series: 'stalltop_cpu_seconds_total{cgroup="/db",instance="a"}', values: 0+60x20}
      - {series: 'stalltop_cycles_total{cgroup="/db",instance="a"}', values: 0+1000x20}
      - {series: 'stalltop_instructions_total{cgroup="/db",instance="a"}', values: 0+250x20}
      - {series: 'stalltop_llc_misses_total{cgroup="/db",instance="a"}', values: 0+10x20}
      - {series: 'stalltop_llc_covered_instructions_total{cgroup="/db",instance="a"}', values: 0+250x20}
    alert_rule_test:
      - {alertname: StalltopMemoryBound, eval_time: 9m, exp_alerts: []}
      - alertname: StalltopMemoryBound
        eval_time: 12m
        exp_alerts:
          - exp_labels: {name: db, instance: a, severity: warning}
            exp_annotations:
              summary: db on a has stalled on cache or DRAM accesses for ten minutes, at an IPC of 0.25.
          - exp_labels: {cgroup: /db, instance: a, severity: warning}
            exp_annotations:
              summary: /db on a has stalled on cache or DRAM accesses for ten minutes, at an IPC of 0.25.

  - name: memory-bound fires at a high IPC if the back end is stalled
    interval: 1m
    input_series:
      - {series: 'stalltop_cpu_seconds_total{name="db",instance="a"}', values: 0+60x20}
      - {series: 'stalltop_cycles_total{name="db",instance="a"}', values: 0+1000x20}
      - {series: 'stalltop_instructions_total{name="db",instance="a"}', values: 0+1200x20}
      - {series: 'stalltop_llc_misses_total{name="db",instance="a"}', values: 0+10x20}
      - {series: 'stalltop_llc_covered_instructions_total{name="db",instance="a"}', values: 0+1200x20}
      - {series: 'stalltop_backend_stalled_cycles_total{name="db",instance="a"}', values: 0+750x20}
      - {series: 'stalltop_backend_covered_cycles_total{name="db",instance="a"}', values: 0+1000x20}
    alert_rule_test:
      - alertname: StalltopMemoryBound
        eval_time: 12m
        exp_alerts:
          - exp_labels: {name: db, instance: a, severity: warning}
            exp_annotations:
              summary: db on a has stalled on cache or DRAM accesses for ten minutes, at an IPC of 1.20.

  - name: memory-bound needs every one of its conditions
    interval: 1m
    input_series:
      - {series: 'stalltop_cpu_seconds_total{name="high-ipc"}', values: 0+60x20}
      - {series: 'stalltop_cycles_total{name="high-ipc"}', values: 0+1000x20}
      - {series: 'stalltop_instructions_total{name="high-ipc"}', values: 0+1500x20}
      - {series: 'stalltop_llc_misses_total{name="high-ipc"}', values: 0+10x20}
      - {series: 'stalltop_llc_covered_instructions_total{name="high-ipc"}', values: 0+1500x20}
      - {series: 'stalltop_backend_stalled_cycles_total{name="high-ipc"}', values: 0+450x20}
      - {series: 'stalltop_backend_covered_cycles_total{name="high-ipc"}', values: 0+1000x20}
      - {series: 'stalltop_cpu_seconds_total{name="few-misses"}', values: 0+60x20}
      - {series: 'stalltop_cycles_total{name="few-misses"}', values: 0+1000x20}
      - {series: 'stalltop_instructions_total{name="few-misses"}', values: 0+250x20}
      - {series: 'stalltop_llc_misses_total{name="few-misses"}', values: 0+1x20}
      - {series: 'stalltop_llc_covered_instructions_total{name="few-misses"}', values: 0+250x20}
      - {series: 'stalltop_backend_stalled_cycles_total{name="few-misses"}', values: 0+800x20}
      - {series: 'stalltop_backend_covered_cycles_total{name="few-misses"}', values: 0+1000x20}
      - {series: 'stalltop_cpu_seconds_total{name="few-stalls"}', values: 0+60x20}
      - {series: 'stalltop_cycles_total{name="few-stalls"}', values: 0+1000x20}
      - {series: 'stalltop_instructions_total{name="few-stalls"}', values: 0+250x20}
      - {series: 'stalltop_llc_misses_total{name="few-stalls"}', values: 0+10x20}
      - {series: 'stalltop_llc_covered_instructions_total{name="few-stalls"}', values: 0+250x20}
      - {series: 'stalltop_backend_stalled_cycles_total{name="few-stalls"}', values: 0+200x20}
      - {series: 'stalltop_backend_covered_cycles_total{name="few-stalls"}', values: 0+1000x20}
      - {series: 'stalltop_cpu_seconds_total{name="little-cpu"}', values: 0+1x20}
      - {series: 'stalltop_cycles_total{name="little-cpu"}', values: 0+1000x20}
      - {series: 'stalltop_instructions_total{name="little-cpu"}', values: 0+250x20}
      - {series: 'stalltop_llc_misses_total{name="little-cpu"}', values: 0+10x20}
      - {series: 'stalltop_llc_covered_instructions_total{name="little-cpu"}', values: 0+250x20}
      - {series: 'stalltop_backend_stalled_cycles_total{name="little-cpu"}', values: 0+800x20}
      - {series: 'stalltop_backend_covered_cycles_total{name="little-cpu"}', values: 0+1000x20}
      - {series: 'stalltop_cpu_seconds_total{name="burst"}', values: 0+60x6 360+0x13}
      - {series: 'stalltop_cycles_total{name="burst"}', values: 0+1000x6 6000+0x13}
      - {series: 'stalltop_instructions_total{name="burst"}', values: 0+250x6 1500+0x13}
      - {series: 'stalltop_llc_misses_total{name="burst"}', values: 0+10x6 60+0x13}
      - {series: 'stalltop_llc_covered_instructions_total{name="burst"}', values: 0+250x6 1500+0x13}
      - {series: 'stalltop_backend_stalled_cycles_total{name="burst"}', values: 0+800x6 4800+0x13}
      - {series: 'stalltop_backend_covered_cycles_total{name="burst"}', values: 0+1000x6 6000+0x13}
    alert_rule_test:
      - {alertname: StalltopMemoryBound, eval_time: 11m, exp_alerts: []}
      - {alertname: StalltopMemoryBound, eval_time: 20m, exp_alerts: []}

  - name: wasted CPU fires without a PMU, for much waste that lasts
    interval: 1m
    input_series:
      - {series: 'stalltop_cpu_seconds_total{name="db",cgroup="/db",instance="a"}', values: 0+120x20}
      - {series: 'stalltop_wasted_cpu_seconds_total{name="db",cgroup="/db",instance="a"}', values: 0+90x20}
      - {series: 'stalltop_cpu_seconds_total{name="little-cpu"}', values: 0+6x20}
      - {series: 'stalltop_wasted_cpu_seconds_total{name="little-cpu"}', values: 0+6x20}
      - {series: 'stalltop_cpu_seconds_total{name="small-share"}', values: 0+600x20}
      - {series: 'stalltop_wasted_cpu_seconds_total{name="small-share"}', values: 0+90x20}
      - {series: 'stalltop_cpu_seconds_total{name="burst"}', values: 0+60x20}
      - {series: 'stalltop_wasted_cpu_seconds_total{name="burst"}', values: 0+60x6 360+0x13}
    promql_expr_test:
      - expr: name:stalltop_wasted_cpu_seconds:rate5m{name="db"}
        eval_time: 10m
        exp_samples:
          - labels: 'name:stalltop_wasted_cpu_seconds:rate5m{name="db",cgroup="/db"}'
            value: 1.5
    alert_rule_test:
      - {alertname: StalltopWastedCPU, eval_time: 9m, exp_alerts: []}
      - alertname: StalltopWastedCPU
        eval_time: 12m
        exp_alerts:
          - exp_labels: {name: db, cgroup: /db, instance: a, severity: warning}
            exp_annotations:
              summary: db on a has wasted about 1.5 CPUs for ten minutes.

  - name: waste is recorded by verdict
    interval: 1m
    input_series:
      - {series: 'stalltop_verdict_wasted_cpu_seconds_total{name="db",verdict="gc",instance="a"}', values: 0+30x20}
      - {series: 'stalltop_verdict_wasted_cpu_seconds_total{name="db",verdict="gc",instance="b"}', values: 0+60x20}
    promql_expr_test:
      - expr: name_verdict:stalltop_wasted_cpu_seconds:rate5m
        eval_time: 10m
        exp_samples:
          - labels: 'name_verdict:stalltop_wasted_cpu_seconds:rate5m{name="db",verdict="gc"}'
            value: 1.5

  - name: limits fire when they last
    interval: 1m
    input_series:
      - {series: 'stalltop_cpu_seconds_total{name="held",instance="a"}', values: 0+12x20}
      - {series: 'stalltop_limited_cpu_seconds_total{name="held",limited_by="quota",instance="a"}', values: 0+12x20}
      - {series: 'stalltop_cpu_seconds_total{name="seldom",instance="a"}', values: 0+60x20}
      - {series: 'stalltop_limited_cpu_seconds_total{name="seldom",limited_by="quota",instance="a"}', values: 0+12x20}
      - {series: 'stalltop_limited_cpu_seconds_total{name="seldom",limited_by="cpus",instance="a"}', values: 0+48x20}
      - {series: 'stalltop_short_of_cpus{view="processes",instance="a"}', values: 1+0x20}
      - {series: 'stalltop_short_of_cpus{view="processes",instance="burst"}', values: 1+0x8 0+0x11}
    alert_rule_test:
      - {alertname: StalltopThrottled, eval_time: 9m, exp_alerts: []}
      - alertname: StalltopThrottled
        eval_time: 12m
        exp_alerts:
          - exp_labels: {name: held, instance: a, severity: warning}
            exp_annotations:
              summary: held on a has been throttled by a CPU quota for ten minutes.
      - alertname: StalltopShortOfCPUs
        eval_time: 18m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: a has been short of CPUs for fifteen minutes.

  - name: stale fires for a file that stopped, and not for a long interval
    interval: 1m
    input_series:
      - {series: 'stalltop_last_refresh_timestamp_seconds{instance="stopped"}', values: 0+0x20}
      - {series: 'stalltop_refresh_interval_seconds{instance="stopped"}', values: 10+0x20}
      - {series: 'stalltop_last_refresh_timestamp_seconds{instance="fresh"}', values: 0+60x20}
      - {series: 'stalltop_refresh_interval_seconds{instance="fresh"}', values: 10+0x20}
      - {series: 'stalltop_last_refresh_timestamp_seconds{instance="hourly"}', values: 0+0x20}
      - {series: 'stalltop_refresh_interval_seconds{instance="hourly"}', values: 3600+0x20}
    alert_rule_test:
      - {alertname: StalltopStale, eval_time: 4m, exp_alerts: []}
      - alertname: StalltopStale
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: stopped, severity: warning}
            exp_annotations:
              summary: stalltop on stopped has stopped refreshing its file.
