models:
  - name: log_clock
    description: One row per moment, with the times at which the log was 1k, 10k and 100k events shorter.
    columns: &one_row_per_moment
      - {name: known_at, description: The moment., data_tests: [unique, not_null]}

  - name: trending_items
    description: One row per block of 1,000 events, with its 30 most frequent items.
    columns: *one_row_per_moment

  - name: item_pair_history
    description: One row per meeting of two items in a session, with their counts up to and including that moment.
    columns:
      - {name: earlier_key, description: A hash of the first item's id., data_tests: [not_null]}

  - name: user_item_history
    description: One row per event of a known user on an item.
    data_tests:
      - unique_together: {arguments: {columns: [user_key, event_number]}}

  - name: filtered_out
    description: One row per session that is too short, and per item that is too rare.
    data_tests:
      - unique_together: {arguments: {columns: [session_key, item_key]}}

  - name: next_item_cutoffs
    description: One row. A target from train_from to train_until is for training, and up to validation_until for validation.
    data_tests: [has_one_row]

unit_tests:
  - name: a_transition_has_a_direction_and_a_meeting_has_none
    model: item_pair_history
    given: &events
      - input: ref('stg_events')
        rows:
          - {session_key: 1, event_order: 1, item_key: 7, event_time: "2024-01-01", origin: log, is_past_cap: false}
          - {session_key: 1, event_order: 2, item_key: 8, event_time: "2024-01-02", origin: log, is_past_cap: false}
          - {session_key: 2, event_order: 1, item_key: 7, event_time: "2024-01-02", origin: log, is_past_cap: false}
    expect:
      rows:
        - {earlier_key: 7, item_key: 8, known_at: "2024-01-02", transitions: 1, meetings: 1}
        - {earlier_key: 8, item_key: 7, known_at: "2024-01-02", transitions: 0, meetings: 1}

  - name: short_sessions_go_before_items_are_counted
    model: filtered_out
    overrides:
      vars: {min_session_items: 2, min_item_events: 2}
    given: *events
    expect:
      rows: [{session_key: 2, item_key: null}, {session_key: null, item_key: 7}, {session_key: null, item_key: 8}]
