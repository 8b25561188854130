# Drift without labels. Every figure is a ratio of counts that were summed over the workers first.
#
# `window` is 5m, 1h or 6h: a busy feed shows a shift soonest in the first, and a quiet one has enough notes only in
# the last. `label="(all)"` and `feed="(all)"` are totals, so select from these series and never sum over them.
groups:
  - name: notesieve-recording # one group, as each rule needs those above it
    rules:
      # Counts in each window. `increase` comes before `sum`, so that it sees each worker's restarts.
      - record: notesieve:entities:increase
        expr: sum by (label, verdict, bundle, feed) (increase(notesieve_entities_total[5m]))
        labels: { window: 5m }
      - record: notesieve:entities:increase
        expr: sum by (label, verdict, bundle, feed) (increase(notesieve_entities_total[1h]))
        labels: { window: 1h }
      - record: notesieve:entities:increase
        expr: sum by (label, verdict, bundle, feed) (increase(notesieve_entities_total[6h]))
        labels: { window: 6h }
      - record: notesieve:expected_false_positives:increase
        expr: sum by (label, verdict, bundle, feed) (increase(notesieve_expected_false_positives_total[5m]))
        labels: { window: 5m }
      - record: notesieve:expected_false_positives:increase
        expr: sum by (label, verdict, bundle, feed) (increase(notesieve_expected_false_positives_total[1h]))
        labels: { window: 1h }
      - record: notesieve:expected_false_positives:increase
        expr: sum by (label, verdict, bundle, feed) (increase(notesieve_expected_false_positives_total[6h]))
        labels: { window: 6h }
      - record: notesieve:entity_probability:increase
        expr: sum by (label, le, bundle, feed) (increase(notesieve_entity_probability_bucket[5m]))
        labels: { window: 5m }
      - record: notesieve:entity_probability:increase
        expr: sum by (label, le, bundle, feed) (increase(notesieve_entity_probability_bucket[1h]))
        labels: { window: 1h }
      - record: notesieve:entity_probability:increase
        expr: sum by (label, le, bundle, feed) (increase(notesieve_entity_probability_bucket[6h]))
        labels: { window: 6h }
      - record: notesieve:entities_with_fact:increase
        expr: sum by (fact, label, bundle, feed) (increase(notesieve_entities_with_fact_total[5m]))
        labels: { window: 5m }
      - record: notesieve:entities_with_fact:increase
        expr: sum by (fact, label, bundle, feed) (increase(notesieve_entities_with_fact_total[1h]))
        labels: { window: 1h }
      - record: notesieve:entities_with_fact:increase
        expr: sum by (fact, label, bundle, feed) (increase(notesieve_entities_with_fact_total[6h]))
        labels: { window: 6h }
      - record: notesieve:tokens:increase
        expr: sum by (bundle, feed) (increase(notesieve_tokens_total[5m]))
        labels: { window: 5m }
      - record: notesieve:tokens:increase
        expr: sum by (bundle, feed) (increase(notesieve_tokens_total[1h]))
        labels: { window: 1h }
      - record: notesieve:tokens:increase
        expr: sum by (bundle, feed) (increase(notesieve_tokens_total[6h]))
        labels: { window: 6h }
      - record: notesieve:notes:increase
        expr: sum by (feed) (increase(notesieve_notes_total{outcome="processed"}[5m]))
        labels: { window: 5m }
      - record: notesieve:notes:increase
        expr: sum by (feed) (increase(notesieve_notes_total{outcome="processed"}[1h]))
        labels: { window: 1h }
      - record: notesieve:notes:increase
        expr: sum by (feed) (increase(notesieve_notes_total{outcome="processed"}[6h]))
        labels: { window: 6h }

      # Totals over feeds.
      - record: notesieve:entities:increase
        expr: sum without (feed) (notesieve:entities:increase{feed!="(all)", label!="(all)"})
        labels: { feed: (all) }
      - record: notesieve:expected_false_positives:increase
        expr: sum without (feed) (notesieve:expected_false_positives:increase{feed!="(all)", label!="(all)"})
        labels: { feed: (all) }
      - record: notesieve:entity_probability:increase
        expr: sum without (feed) (notesieve:entity_probability:increase{feed!="(all)"})
        labels: { feed: (all) }
      - record: notesieve:entities_with_fact:increase
        expr: sum without (feed) (notesieve:entities_with_fact:increase{feed!="(all)"})
        labels: { feed: (all) }
      - record: notesieve:tokens:increase
        expr: sum without (feed) (notesieve:tokens:increase{feed!="(all)"})
        labels: { feed: (all) }
      - record: notesieve:notes:increase
        expr: sum without (feed) (notesieve:notes:increase{feed!="(all)"})
        labels: { feed: (all) }

      # Counts beyond what the bundle's reference gives for as many entities of the type. Their totals are therefore
      # blind to a mere change in the mix of types.
      - record: notesieve:excess_false_positives:increase
        expr: |
          sum without (verdict) (notesieve:expected_false_positives:increase)
          - sum without (verdict) (notesieve:entities:increase)
            * on (label, bundle) group_left () (1 - max by (label, bundle) (notesieve_reference_precision))
      - record: notesieve:excess_entity_probability:increase # `* 0 +` gives each bucket its type's count
        expr: |
          notesieve:entity_probability:increase
          - (notesieve:entity_probability:increase * 0 + ignoring (le) group_left () sum without (verdict) (notesieve:entities:increase))
            * on (label, le, bundle) group_left () max by (label, le, bundle) (notesieve_reference_probability_share)

      # Totals over types.
      - record: notesieve:entities:increase
        expr: sum without (label) (notesieve:entities:increase{label!="(all)"})
        labels: { label: (all) }
      - record: notesieve:expected_false_positives:increase
        expr: sum without (label) (notesieve:expected_false_positives:increase{label!="(all)"})
        labels: { label: (all) }
      - record: notesieve:excess_false_positives:increase
        expr: sum without (label) (notesieve:excess_false_positives:increase{label!="(all)"})
        labels: { label: (all) }
      - record: notesieve:excess_entity_probability:increase
        expr: sum without (label) (notesieve:excess_entity_probability:increase{label!="(all)"})
        labels: { label: (all) }

      # The figures, by label, bundle, feed and window. Each is absent where there were no entities.
      - record: notesieve:predictions:increase
        expr: sum without (verdict) (notesieve:entities:increase) > 0
      - record: notesieve:estimated_false_positive_rate:before_filter
        expr: sum without (verdict) (notesieve:expected_false_positives:increase) / notesieve:predictions:increase
      - record: notesieve:estimated_false_positive_rate:after_filter
        expr: |
          notesieve:expected_false_positives:increase{verdict="strong"}
          / ignoring (verdict) (notesieve:entities:increase{verdict="strong"} > 0)
      - record: notesieve:estimated_precision:before_filter
        expr: 1 - notesieve:estimated_false_positive_rate:before_filter
      - record: notesieve:estimated_precision:after_filter
        expr: 1 - notesieve:estimated_false_positive_rate:after_filter
      - record: notesieve:expected_true_positives:increase
        expr: notesieve:entities:increase - notesieve:expected_false_positives:increase
      - record: notesieve:estimated_true_positives_lost:ratio
        expr: |
          notesieve:expected_true_positives:increase{verdict="weak"}
          / ignoring (verdict) (sum without (verdict) (notesieve:expected_true_positives:increase) > 0)
      - record: notesieve:weak_flag_rate:ratio
        expr: notesieve:entities:increase{verdict="weak"} / ignoring (verdict) notesieve:predictions:increase
      - record: notesieve:entities_per_1000_tokens:ratio # 0, not absent, if the model finds nothing in the text
        expr: |
          1000 * sum without (verdict) (notesieve:entities:increase)
          / ignoring (label) group_left () (notesieve:tokens:increase > 0)
      - record: notesieve:estimated_precision_drop:before_filter
        expr: notesieve:excess_false_positives:increase / notesieve:predictions:increase
      - record: notesieve:score_distance:ratio # Kolmogorov and Smirnov's, over the histogram's buckets
        expr: max without (le) (abs(notesieve:excess_entity_probability:increase)) / notesieve:predictions:increase
      - record: notesieve:fact_share:ratio # of strong entities; it also has `fact`, and no total over types
        expr: |
          notesieve:entities_with_fact:increase
          / ignoring (fact, verdict) group_left () (notesieve:entities:increase{verdict="strong"} > 0)
      - record: notesieve:fact_share_change:ratio
        expr: notesieve:fact_share:ratio - avg_over_time(notesieve:fact_share:ratio[1d])
