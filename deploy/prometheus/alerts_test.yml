# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [recording.yml, alerts.yml]
evaluation_interval: 1m

tests:
  - name: a shift on one feed fires for that feed alone, though a larger feed hides it in the total
    interval: 1m
    input_series:
      - { series: 'notesieve_bundle_info{bundle="b"}', values: '1x60' }
      - { series: 'notesieve_reference_precision{label="test", bundle="b"}', values: '0.9x60' }
      - { series: 'notesieve_entities_total{label="test", verdict="strong", bundle="b", feed="big"}', values: '0+9000x30' }
      - { series: 'notesieve_expected_false_positives_total{label="test", verdict="strong", bundle="b", feed="big"}', values: '0+900x30' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="big"}', values: '0+900x30' }
      - { series: 'notesieve_entities_total{label="test", verdict="strong", bundle="b", feed="scans"}', values: '0+500x30' }
      - { series: 'notesieve_expected_false_positives_total{label="test", verdict="strong", bundle="b", feed="scans"}', values: '0+50x20 1150+150x9' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="scans"}', values: '0+50x30' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesievePrecisionDrift", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesievePrecisionDrift", alertstate="firing"})
        eval_time: 28m
        exp_samples:
          - { labels: '{label="(all)", bundle="b", feed="scans"}', value: 1 }

  - name: a quiet feed fires only once it has enough entities, and a few huge notes never do
    interval: 1m
    input_series:
      - { series: 'notesieve_bundle_info{bundle="b"}', values: '1x60' }
      - { series: 'notesieve_reference_precision{label="test", bundle="b"}', values: '0.9x60' }
      - { series: 'notesieve_entities_total{label="test", verdict="strong", bundle="b", feed="quiet"}', values: '0+10x60' }
      - { series: 'notesieve_expected_false_positives_total{label="test", verdict="strong", bundle="b", feed="quiet"}', values: '0+3x60' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="quiet"}', values: '0+1x60' }
      - { series: 'notesieve_entities_total{label="test", verdict="strong", bundle="b", feed="huge"}', values: '0+900x60' }
      - { series: 'notesieve_expected_false_positives_total{label="test", verdict="strong", bundle="b", feed="huge"}', values: '0+300x60' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="huge"}', values: '0+0.1x60' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesievePrecisionDrift", alertstate="firing"})
        eval_time: 25m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesievePrecisionDrift", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{label="(all)", bundle="b", feed="quiet"}', value: 1 }

  - name: one type that collapses fires, and more of a type that was always hard does not
    interval: 1m
    input_series:
      - { series: 'notesieve_bundle_info{bundle="b"}', values: '1x60' }
      - { series: 'notesieve_reference_precision{label="test", bundle="b"}', values: '0.9x60' }
      - { series: 'notesieve_reference_precision{label="stage", bundle="b"}', values: '0.5x60' }
      - { series: 'notesieve_reference_precision{label="grade", bundle="b"}', values: '0.9x60' }
      - { series: 'notesieve_entities_total{label="test", verdict="strong", bundle="b", feed="lab"}', values: '0+900x30' }
      - { series: 'notesieve_expected_false_positives_total{label="test", verdict="strong", bundle="b", feed="lab"}', values: '0+90x30' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="lab"}', values: '0+50x30' }
      - { series: 'notesieve_entities_total{label="stage", verdict="strong", bundle="b", feed="lab"}', values: '0+900x30' }
      - { series: 'notesieve_expected_false_positives_total{label="stage", verdict="strong", bundle="b", feed="lab"}', values: '0+450x30' }
      - { series: 'notesieve_entities_total{label="grade", verdict="strong", bundle="b", feed="lab"}', values: '0+100x30' }
      - { series: 'notesieve_expected_false_positives_total{label="grade", verdict="strong", bundle="b", feed="lab"}', values: '0+50x30' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesievePrecisionDrift", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{label="grade", bundle="b", feed="lab"}', value: 1 }

  - name: drift clears when its bundle is no longer served
    interval: 1m
    input_series:
      - { series: 'notesieve_bundle_info{bundle="b"}', values: '1x10 stale' }
      - { series: 'notesieve_reference_precision{label="test", bundle="b"}', values: '0.9x60' }
      - { series: 'notesieve_entities_total{label="test", verdict="strong", bundle="b", feed="lab"}', values: '0+500x10' }
      - { series: 'notesieve_expected_false_positives_total{label="test", verdict="strong", bundle="b", feed="lab"}', values: '0+150x10' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="lab"}', values: '0+50x10' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesievePrecisionDrift", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{label="(all)", bundle="b", feed="lab"}', value: 1 }
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesievePrecisionDrift", alertstate="firing"})
        eval_time: 12m
        exp_samples: []

  - name: calibration is broken in either direction, given enough reviews
    interval: 1m
    input_series:
      - { series: 'notesieve_bundle_info{bundle="b"}', values: '1x60' }
      - { series: 'notesieve_audited_feed_claimed_precision{verdict="strong", bundle="b", feed="high"}', values: '0.95x60' }
      - { series: 'notesieve_audited_feed_precision_low{verdict="strong", bundle="b", feed="high"}', values: '0.7x60' }
      - { series: 'notesieve_audited_feed_precision_high{verdict="strong", bundle="b", feed="high"}', values: '0.85x60' }
      - { series: 'notesieve_audited_feed_reviews{verdict="strong", bundle="b", feed="high"}', values: '200x60' }
      - { series: 'notesieve_audited_feed_claimed_precision{verdict="strong", bundle="b", feed="low"}', values: '0.6x60' }
      - { series: 'notesieve_audited_feed_precision_low{verdict="strong", bundle="b", feed="low"}', values: '0.7x60' }
      - { series: 'notesieve_audited_feed_precision_high{verdict="strong", bundle="b", feed="low"}', values: '0.85x60' }
      - { series: 'notesieve_audited_feed_reviews{verdict="strong", bundle="b", feed="low"}', values: '200x60' }
      - { series: 'notesieve_audited_feed_claimed_precision{verdict="strong", bundle="b", feed="near"}', values: '0.86x60' }
      - { series: 'notesieve_audited_feed_precision_low{verdict="strong", bundle="b", feed="near"}', values: '0.7x60' }
      - { series: 'notesieve_audited_feed_precision_high{verdict="strong", bundle="b", feed="near"}', values: '0.85x60' }
      - { series: 'notesieve_audited_feed_reviews{verdict="strong", bundle="b", feed="near"}', values: '200x60' }
      - { series: 'notesieve_audited_feed_claimed_precision{verdict="strong", bundle="b", feed="few"}', values: '0.95x60' }
      - { series: 'notesieve_audited_feed_precision_low{verdict="strong", bundle="b", feed="few"}', values: '0.1x60' }
      - { series: 'notesieve_audited_feed_precision_high{verdict="strong", bundle="b", feed="few"}', values: '0.6x60' }
      - { series: 'notesieve_audited_feed_reviews{verdict="strong", bundle="b", feed="few"}', values: '10x60' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveCalibrationBroken", alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - { labels: '{verdict="strong", bundle="b", feed="high"}', value: 1 }
          - { labels: '{verdict="strong", bundle="b", feed="low"}', value: 1 }

  - name: the budget is broken when the whole interval lies above it
    interval: 1m
    input_series:
      - { series: 'notesieve_bundle_info{bundle="b"}', values: '1x60' }
      - { series: 'notesieve_bundle_budget{bundle="b"}', values: '0.05x60' }
      - { series: 'notesieve_audited_feed_true_positives_lost_low{bundle="b", feed="over"}', values: '0.08x60' }
      - { series: 'notesieve_audited_feed_true_positives{bundle="b", feed="over"}', values: '200x60' }
      - { series: 'notesieve_audited_feed_true_positives_lost_low{bundle="b", feed="unsure"}', values: '0.03x60' }
      - { series: 'notesieve_audited_feed_true_positives{bundle="b", feed="unsure"}', values: '200x60' }
      - { series: 'notesieve_audited_feed_true_positives_lost_low{bundle="b", feed="few"}', values: '0.2x60' }
      - { series: 'notesieve_audited_feed_true_positives{bundle="b", feed="few"}', values: '10x60' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveBudgetBroken", alertstate="firing"})
        eval_time: 11m
        exp_samples:
          - { labels: '{bundle="b", feed="over"}', value: 1 }

  - name: lag fires on a slow backlog, and neither at rest nor on one that is soon done
    interval: 1m
    input_series:
      - { series: 'notesieve_lag{partition="0"}', values: '1x14 5000x40' }
      - { series: 'notesieve_batch_size_sum', values: '0x14 6000+6000x19 120100+100x20' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveLag", alertstate="firing"})
        eval_time: 14m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveLag", alertstate="firing"})
        eval_time: 34m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveLag", alertstate="firing"})
        eval_time: 55m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: dead letters fire by share, and not for one or two
    interval: 1m
    input_series:
      - { series: 'notesieve_notes_total{outcome="dead", feed="broken"}', values: '0+2x30' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="broken"}', values: '0+20x30' }
      - { series: 'notesieve_notes_total{outcome="dead", feed="busy"}', values: '0+2x30' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="busy"}', values: '0+900x30' }
      - { series: 'notesieve_notes_total{outcome="dead", feed="quiet"}', values: '0x9 1x9 2x10' }
      - { series: 'notesieve_notes_total{outcome="processed", feed="quiet"}', values: '0+0.1x30' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveDeadLetters", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{feed="broken"}', value: 1 }

  - name: a worker whose loop stops is stalled, and an idle one is not
    interval: 1m
    input_series:
      - { series: 'notesieve_last_poll_timestamp_seconds{instance="hung"}', values: '0+60x5 300x10' }
      - { series: 'notesieve_last_poll_timestamp_seconds{instance="idle"}', values: '0+60x15' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveWorkerStalled", alertstate="firing"})
        eval_time: 7m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveWorkerStalled", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{instance="hung"}', value: 1 }

  - name: no worker fires when the last ready one goes
    interval: 1m
    input_series:
      - { series: 'notesieve_ready{instance="a"}', values: '1x10 stale' }
      - { series: 'notesieve_ready{instance="b"}', values: '0x20' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveNoWorker", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveNoWorker", alertstate="firing"})
        eval_time: 17m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: a single lost offset fires
    interval: 1m
    input_series:
      - { series: 'notesieve_offsets_lost_total', values: '0x5 1x5' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveNotesLost", alertstate="firing"})
        eval_time: 5m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveNotesLost", alertstate="firing"})
        eval_time: 7m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: a refused bundle fires, unless it loaded once its copy was whole
    interval: 1m
    input_series:
      - { series: 'notesieve_bundle_reloads_total{instance="a", outcome="refused"}', values: '0 1x10' }
      - { series: 'notesieve_bundle_reloads_total{instance="a", outcome="loaded"}', values: '0x11' }
      - { series: 'notesieve_bundle_reloads_total{instance="b", outcome="refused"}', values: '0 1x10' }
      - { series: 'notesieve_bundle_reloads_total{instance="b", outcome="loaded"}', values: '0 0 1x9' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveBundleRefused", alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - { labels: '{instance="a", outcome="refused"}', value: 1 }

  - name: a sink's backlog fires only once it is more than five minutes of work
    interval: 1m
    input_series:
      - { series: 'notesieve_sink_ready', values: '1x40' }
      - { series: 'notesieve_sink_events_total', values: '0+600x40' }
      - { series: 'notesieve_sink_lag{topic="strong", partition="0"}', values: '2000x20 4000x20' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveSinkBehind", alertstate="firing"})
        eval_time: 20m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveSinkBehind", alertstate="firing"})
        eval_time: 33m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: a site with no sink fires nothing, and one whose sink has gone does
    interval: 1m
    input_series:
      - { series: 'notesieve_sink_ready', values: '_x20 1x5 stale' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveSinkBehind", alertstate="firing"})
        eval_time: 18m
        exp_samples: []
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveSinkBehind", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{}', value: 1 }

  - name: records that a sink lost fire for an hour, even if it counted them before its first scrape
    interval: 1m
    input_series:
      - { series: 'process_start_time_seconds{instance="a"}', values: '0x80' }
      - { series: 'notesieve_sink_records_lost_total{instance="a", reason="retention"}', values: '7x80' }
      - { series: 'notesieve_sink_records_lost_total{instance="a", reason="incomplete"}', values: '0x70 1x10' }
    promql_expr_test:
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveSinkRecordsLost", alertstate="firing"})
        eval_time: 5m
        exp_samples:
          - { labels: '{reason="retention"}', value: 1 }
      - expr: count without (alertname, alertstate, severity) (ALERTS{alertname="NotesieveSinkRecordsLost", alertstate="firing"})
        eval_time: 75m
        exp_samples:
          - { labels: '{reason="incomplete"}', value: 1 }
