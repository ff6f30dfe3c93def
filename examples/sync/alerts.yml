# Prometheus rules for `jobctl sync`, scraped as job="jobctl-sync" with the default --interval.
groups:
  - name: jobctl
    rules:
      - alert: JobctlSyncDown
        expr: absent(up{job="jobctl-sync"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No jobctl sync is running, so pushes are not applied and nothing is healed.

      - alert: JobctlNotSyncing
        expr: time() - jobctl_last_successful_sync_timestamp_seconds > 300
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Git or Nomad does not answer, a file does not load, or a mirror lags. /status says which.

      - alert: JobctlSpecHeld
        expr: sum without (health) (jobctl_jobs{sync="held"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} specs failed or were rolled back. Run jobctl status."

      - alert: JobctlAllocationsMissing
        expr: jobctl_missing_allocations > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.nomad_job }} lacks {{ $value }} allocations."

      - alert: JobctlHealExhausted
        expr: jobctl_heal_exhausted == 1
        labels: { severity: critical }
        annotations:
          summary: "Healing does not keep {{ $labels.namespace }}/{{ $labels.nomad_job }} running."

      - alert: JobctlJobFailing
        expr: jobctl_failing == 1
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.nomad_job }} has a failing check, a task that keeps crashing or a failed last run. Run jobctl status."

      - alert: JobctlPromotionForgotten
        expr: sum without (sync) (jobctl_jobs{health="awaiting_promotion"}) > 0
        for: 4h
        labels: { severity: warning }
        annotations:
          summary: Canaries have awaited promotion for 4 hours, and later pushes to those jobs wait too.

      - alert: JobctlSuspensionForgotten
        expr: sum without (health) (jobctl_jobs{sync="suspended"}) > 0
        for: 24h
        labels: { severity: warning }
        annotations:
          summary: A job has been suspended for a day. jobctl status says who asked and why.
