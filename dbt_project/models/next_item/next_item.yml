models:
  - name: int_item_events
    description: One row per event on an item, numbered within its session.
    data_tests:
      - unique_together: {arguments: {columns: [session_key, item_number]}}

  - name: int_prefixes
    description: One row per session prefix that has a next event, or is to be scored.
    columns: &one_row_per_prefix
      - {name: next_item_key, description: The case., data_tests: [unique, not_null]}

  - name: int_prefix_splits
    description: One row per prefix, with its split and the end of its history.
    columns: *one_row_per_prefix

  - name: trending_candidates
    description: One row per prefix, with the items that were most popular just before its session.
    columns: *one_row_per_prefix

  - name: retrieved_items
    description: One row per case and item that a model retrieved. Empty in a build.
    data_tests:
      - unique_together: {arguments: {columns: [next_item_key, item_id]}}

  - name: user_histories
    description: One row per session and each of its user's last 50 events before it.
    data_tests:
      - unique_together: {arguments: {columns: [session_key, event_number]}}

unit_tests:
  - name: each_event_is_the_target_of_the_prefix_before_it
    model: int_prefixes
    overrides:
      vars: {target_actions: [cart]}
    given:
      - input: ref('int_item_events')
        rows:
          - {session_key: 1, item_number: 1, origin: log, item_key: 1, item_id: a, action: view, is_past_cap: false}
          - {session_key: 1, item_number: 2, origin: log, item_key: 2, item_id: b, action: view, is_past_cap: false}
          - {session_key: 1, item_number: 3, origin: log, item_key: 1, item_id: a, action: cart, is_past_cap: false}
          - {session_key: 2, item_number: 1, origin: request, item_key: 1, item_id: a}
    expect:
      rows:
        - {item_id: a, target_item_id: b, is_repeat: false, is_usable: false}
        - {item_id: b, target_item_id: a, is_repeat: true, is_usable: true}
        - {item_id: a, target_item_id: null, is_repeat: null, is_usable: false}

  - name: with_a_test_file_the_history_of_validation_ends_with_train
    model: int_prefix_splits
    overrides:
      vars: {test_logs: [a], drop_test_only_targets: false}
    given:
      - {input: ref('int_item_events'), rows: []}
      - input: ref('next_item_cutoffs')
        rows: [{train_from: "2024-01-02", train_until: "2024-01-03", validation_until: "2024-01-09"}]
      - input: ref('int_prefixes')
        rows:
          - {origin: log, is_usable: true, target_at: "2024-01-01", history_until: "2024-01-01"}
          - {origin: log, is_usable: true, target_at: "2024-01-02", history_until: "2024-01-02"}
          - {origin: log, is_usable: true, target_at: "2024-01-05", history_until: "2024-01-05"}
    expect:
      rows:
        - {split: unused, history_until: "2024-01-01"}
        - {split: train, history_until: "2024-01-02"}
        - {split: validation, history_until: "2024-01-03"}
