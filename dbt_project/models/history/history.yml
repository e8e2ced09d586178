models:
  - name: raw_items
    description: The item files as text under their own column names.
    columns:
      - {name: _row_hash, description: A hash of all the row's values., data_tests: [not_null]}

  - name: item_attributes
    description: One row per item and moment from which its attributes hold. Of two such rows, the later one wins.
    data_tests:
      - unique_together: {arguments: {columns: [item_key, known_at]}}

  - name: list_history
    description: One row per shown list that counts for other sessions.
    columns:
      - {name: known_at, description: When the list was logged., data_tests: [not_null]}

  - name: item_view_history
    description: One row per view of an item, with its views up to and including that moment.
    columns:
      - {name: item_key, description: A hash of the item's id., data_tests: [not_null]}
      - {name: known_at, description: When the view was logged., data_tests: [not_null]}

  - name: item_touch_history
    description: One row per item, session and moment, with running totals of clicks, interactions and dwell.
    data_tests:
      - unique_together: {arguments: {columns: [item_key, session_key, known_at]}}

  - name: item_first_views
    description: One row per item, with the time of its first view.
    columns:
      - {name: item_key, description: A hash of the item's id., data_tests: [unique, not_null]}

  - name: user_click_history
    description: One row per click by a known user, with their clicks on that item up to and including that moment.
    columns:
      - {name: user_key, description: A hash of the user's id., data_tests: [not_null]}

  - name: split_cutoffs
    description: One row. A click up to train_until is for training, and up to validation_until for validation.
    data_tests: [has_one_row]

unit_tests:
  - name: the_later_of_two_rows_for_an_item_wins
    model: item_attributes
    overrides:
      vars:
        item_columns: {item: id}
        item_attributes: {tags: {column: tags, type: list, separator: "|"}}
    given:
      - input: ref('raw_items')
        format: sql
        rows: select *, 'f' as _file, null as _fault from (values (0, '01', 'old'), (1, '01', 'a|b')) as log (rowid, id, tags)
    expect:
      rows: [{item_id: "01", tags: "[a, b]"}]

  - name: test_files_and_capped_lists_feed_no_history
    model: list_history
    given:
      - input: ref('stg_lists')
        rows:
          - {session_key: 1, origin: log, is_past_cap: false}
          - {session_key: 2, origin: log, is_past_cap: true}
          - {session_key: 3, origin: test, is_past_cap: false}
    expect:
      rows: [{session_key: 1}]

  - name: views_at_one_moment_count_together
    model: item_view_history
    given:
      - input: ref('list_history')
        rows:
          - {known_at: "2024-01-01", item_keys: "[7]"}
          - {known_at: "2024-01-02", item_keys: "[7, 8]"}
          - {known_at: "2024-01-02", item_keys: "[7]"}
    expect:
      rows:
        - {item_key: 7, known_at: "2024-01-01", views: 1}
        - {item_key: 7, known_at: "2024-01-02", views: 3}
        - {item_key: 7, known_at: "2024-01-02", views: 3}
        - {item_key: 8, known_at: "2024-01-02", views: 1}

  - name: touches_add_up_over_all_sessions_and_within_each
    model: item_touch_history
    given:
      - input: ref('int_touches')
        rows:
          - {item_key: 7, session_key: 1, known_at: "2024-01-01", feeds_history: true, clicks: 1}
          - {item_key: 7, session_key: 2, known_at: "2024-01-02", feeds_history: true, clicks: 1}
          - {item_key: 7, session_key: 3, known_at: "2024-01-02", feeds_history: false, clicks: 1}
          - {item_key: 7, session_key: 1, known_at: "2024-01-03", feeds_history: true, clicks: 1}
    expect:
      rows:
        - {session_key: 1, clicks: 1, session_clicks: 1}
        - {session_key: 2, clicks: 2, session_clicks: 1}
        - {session_key: 1, clicks: 3, session_clicks: 2}

  - name: clicks_with_no_user_are_no_ones
    model: user_click_history
    given:
      - input: ref('int_cases')
        rows:
          - {origin: log, is_past_cap: false, user_key: 1, clicked_item_id: a, clicked_at: "2024-01-01"}
          - {origin: log, is_past_cap: false, user_key: 1, clicked_item_id: a, clicked_at: "2024-01-02"}
          - {origin: log, is_past_cap: false, clicked_item_id: a, clicked_at: "2024-01-02"}
    expect:
      rows: [{user_key: 1, clicks: 1}, {user_key: 1, clicks: 2}]

  - name: the_cutoffs_leave_each_split_its_share
    model: split_cutoffs
    overrides:
      vars: {test_logs: [], validation_share: 0.25, test_share: 0.25}
    given:
      - input: ref('int_cases')
        rows:
          - {origin: log, is_usable: true, clicked_at: "2024-01-01"}
          - {origin: log, is_usable: true, clicked_at: "2024-01-02"}
          - {origin: log, is_usable: true, clicked_at: "2024-01-03"}
          - {origin: log, is_usable: true, clicked_at: "2024-01-04"}
          - {origin: log, is_usable: false, clicked_at: "2024-01-05"}
    expect:
      rows: [{train_until: "2024-01-02", validation_until: "2024-01-03"}]
