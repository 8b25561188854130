# promtool test rules deploy/prometheus/recording_test.yml. Figures are in thousandths, as promtool compares exactly.
rule_files: [recording.yml]
evaluation_interval: 1m

tests:
  - name: figures are weighted by each worker's volume, and a restart changes nothing
    interval: 1m
    input_series:
      - { series: 'notesieve_entities_total{instance="a", label="test", verdict="strong", bundle="b", feed="lab"}', values: '0+700x6' }
      - { series: 'notesieve_expected_false_positives_total{instance="a", label="test", verdict="strong", bundle="b", feed="lab"}', values: '0+35x6' }
      - { series: 'notesieve_entities_total{instance="a", label="test", verdict="weak", bundle="b", feed="lab"}', values: '0+200x6' }
      - { series: 'notesieve_expected_false_positives_total{instance="a", label="test", verdict="weak", bundle="b", feed="lab"}', values: '0+150x6' }
      - { series: 'notesieve_entities_total{instance="restarts", label="test", verdict="strong", bundle="b", feed="lab"}', values: '1000+100x3 100+100x2' }
      - { series: 'notesieve_expected_false_positives_total{instance="restarts", label="test", verdict="strong", bundle="b", feed="lab"}', values: '450+45x3 45+45x2' }
      - { series: 'notesieve_entities_total{instance="a", label="test", verdict="strong", bundle="b", feed="other"}', values: '0+200x6' }
      - { series: 'notesieve_expected_false_positives_total{instance="a", label="test", verdict="strong", bundle="b", feed="other"}', values: '0x6' }
      - { series: 'notesieve_tokens_total{instance="a", bundle="b", feed="lab"}', values: '0+20000x6' }
      - { series: 'notesieve_entity_probability_bucket{instance="a", label="test", bundle="b", feed="lab", le="0.5"}', values: '0+250x6' }
      - { series: 'notesieve_reference_precision{instance="a", label="test", bundle="b"}', values: '0.8x6' }
      - { series: 'notesieve_reference_probability_share{instance="a", label="test", bundle="b", le="0.5"}', values: '0.1x6' }
      - { series: 'notesieve_reference_precision{instance="restarts", label="test", bundle="b"}', values: '0.8x6' }
      - { series: 'notesieve_reference_probability_share{instance="restarts", label="test", bundle="b", le="0.5"}', values: '0.1x6' }
    promql_expr_test:
      - expr: round(1000 * sum(notesieve:estimated_precision:before_filter{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 770 }]
      - expr: round(1000 * sum(notesieve:estimated_precision:after_filter{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 900 }]
      - expr: round(1000 * sum(notesieve:estimated_false_positive_rate:before_filter{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 230 }]
      - expr: round(1000 * sum(notesieve:estimated_false_positive_rate:after_filter{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 100 }]
      - expr: round(1000 * sum(notesieve:estimated_true_positives_lost:ratio{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 65 }]
      - expr: round(1000 * sum(notesieve:weak_flag_rate:ratio{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 200 }]
      - expr: round(1000 * sum(notesieve:entities_per_1000_tokens:ratio{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 50000 }]
      - expr: round(1000 * sum(notesieve:estimated_precision_drop:before_filter{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 30 }]
      - expr: round(1000 * sum(notesieve:score_distance:ratio{label="test", bundle="b", feed="lab", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 150 }]
      - expr: round(1000 * sum(notesieve:estimated_precision:after_filter{label="(all)", feed="(all)", window="5m"}))
        eval_time: 6m
        exp_samples: [{ labels: '{}', value: 920 }]

  - name: the share of entities with a concept falls below its day's mean when a feed brings unknown names
    interval: 1m
    input_series:
      - { series: 'notesieve_entities_total{label="medication", verdict="strong", bundle="b", feed="lab"}', values: '0+100x60' }
      - { series: 'notesieve_entities_with_fact_total{fact="concept", label="medication", bundle="b", feed="lab"}', values: '0+90x50 4540+40x9' }
    promql_expr_test:
      - expr: round(1000 * sum(notesieve:fact_share:ratio{feed="(all)", window="5m"}))
        eval_time: 50m
        exp_samples: [{ labels: '{}', value: 900 }]
      - expr: round(10 * sum(notesieve:fact_share_change:ratio{feed="lab", window="5m"}))
        eval_time: 60m
        exp_samples: [{ labels: '{}', value: -4 }]
