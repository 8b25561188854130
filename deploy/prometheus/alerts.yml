# Each alert has an entry in docs/runbook.md and cases in alerts_test.yml.
groups:
  - name: notesieve-precision
    rules:
      # Before the filter, as a shift moves that estimate most. A type alone is noisier, so it must fall further.
      - alert: NotesievePrecisionDrift
        expr: |
          max by (label, bundle, feed) (
            (
              notesieve:estimated_precision_drop:before_filter{feed!="(all)", label="(all)"} > 0.1
              or notesieve:estimated_precision_drop:before_filter{feed!="(all)"} > 0.25
            )
            and notesieve:predictions:increase >= 300
            and on (feed, window) notesieve:notes:increase >= 30
            and on (bundle) notesieve_bundle_info
          )
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "On feed {{ $labels.feed }}, estimated precision for {{ $labels.label }} is well below the bundle's reference"
          runbook: docs/runbook.md#notesieveprecisiondrift

      - alert: NotesieveCalibrationBroken
        expr: |
          max by (verdict, bundle, feed) (
            (
              notesieve_audited_feed_claimed_precision - notesieve_audited_feed_precision_high > 0.02
              or notesieve_audited_feed_precision_low - notesieve_audited_feed_claimed_precision > 0.02
            )
            and notesieve_audited_feed_reviews >= 50
            and on (bundle) notesieve_bundle_info
          )
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "On feed {{ $labels.feed }}, reviews contradict the estimated precision of {{ $labels.verdict }} entities"
          runbook: docs/runbook.md#notesievecalibrationbroken

      - alert: NotesieveBudgetBroken
        expr: |
          max by (bundle, feed) (
            notesieve_audited_feed_true_positives_lost_low > on (bundle) group_left () max by (bundle) (notesieve_bundle_budget)
            and notesieve_audited_feed_true_positives >= 50
            and on (bundle) notesieve_bundle_info
          )
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "On feed {{ $labels.feed }}, the filter loses more true positives than its budget"
          runbook: docs/runbook.md#notesievebudgetbroken

  - name: notesieve-stream
    rules:
      # More than five minutes of work at the present pace. `max`, as two workers report a partition while it moves.
      - alert: NotesieveLag
        expr: |
          sum(max by (partition) (notesieve_lag)) > 100
          > 300 * sum(rate(notesieve_batch_size_sum[5m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The workers are more than five minutes behind the notes topic
          runbook: docs/runbook.md#notesievelag

      - alert: NotesieveDeadLetters
        expr: |
          sum by (feed) (increase(notesieve_notes_total{outcome="dead"}[1h])) >= 5
          > 0.01 * sum by (feed) (increase(notesieve_notes_total[1h]))
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over 1% of the notes of feed {{ $labels.feed }} became dead letters in the last hour"
          runbook: docs/runbook.md#notesievedeadletters

      # A hung worker ends itself after five minutes, so this must fire before that.
      - alert: NotesieveWorkerStalled
        expr: time() - notesieve_last_poll_timestamp_seconds > 180
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "The loop of worker {{ $labels.instance }} has stopped turning"
          runbook: docs/runbook.md#notesieveworkerstalled

      - alert: NotesieveNoWorker
        expr: absent(notesieve_ready == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No worker is ready
          runbook: docs/runbook.md#notesievenoworker

      - alert: NotesieveNotesLost
        expr: sum(increase(notesieve_offsets_lost_total[1h])) > 0
        labels: { severity: critical }
        annotations:
          summary: Retention deleted notes before a worker read them
          runbook: docs/runbook.md#notesievenoteslost

      - alert: NotesieveBundleRefused
        expr: |
          increase(notesieve_bundle_reloads_total{outcome="refused"}[1h]) > 0
          unless ignoring (outcome) increase(notesieve_bundle_reloads_total{outcome="loaded"}[1h]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Worker {{ $labels.instance }} refused a new bundle and serves the old one"
          runbook: docs/runbook.md#notesievebundlerefused

  # Where no sink has run, these stay silent.
  - name: notesieve-sink
    rules:
      # More than five minutes of work at the present pace, or no sink is ready though one ran within a day.
      - alert: NotesieveSinkBehind
        expr: |
          sum(max by (topic, partition) (notesieve_sink_lag)) > 1000 > 300 * sum(rate(notesieve_sink_events_total[5m]))
          or count(max_over_time(notesieve_sink_ready[1d])) unless count(notesieve_sink_ready == 1)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The SQL tables are falling behind the result topics
          runbook: docs/runbook.md#notesievesinkbehind

      # A sink meets retention's gap as it starts, and so may have counted it before its first scrape.
      - alert: NotesieveSinkRecordsLost
        expr: |
          sum by (reason) (
            increase(notesieve_sink_records_lost_total[1h]) > 0
            or notesieve_sink_records_lost_total > 0 and on (instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: critical }
        annotations:
          summary: "Records of the result topics did not reach the SQL tables: {{ $labels.reason }}"
          runbook: docs/runbook.md#notesievesinkrecordslost
