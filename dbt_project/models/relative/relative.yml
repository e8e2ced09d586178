models:
  - name: rel_item_recency
    description: One row per case and item that its latest steps touched.
    data_tests: &one_row_per_item
      - unique_together: {arguments: {columns: [subsession_key, item_key]}}

  - name: rel_user_items
    description: One row per case and item in its user's last 20 lists before this session.
    data_tests: *one_row_per_item

  - name: rel_case_recency
    description: One row per case that has steps, describing the latest.
    columns: [{name: subsession_key, data_tests: [unique, not_null]}]

  - name: rel_earlier_lists
    description: One row per list, with the one before it and the session's clicks so far.
    columns: [{name: list_key, data_tests: [unique, not_null]}]

  - name: rel_trends
    description: One row per case and slot, with the item's recent popularity.
    data_tests: &one_row_per_slot
      - unique_together: {arguments: {columns: [subsession_key, position]}}

  - name: rel_candidates
    description: One row per case and slot, compared with its list and its session.
    data_tests: *one_row_per_slot

unit_tests:
  - name: items_are_ranked_by_their_last_touch
    model: rel_item_recency
    overrides:
      vars: &settings
        actions: {}
        columns: {session: s, time: t, user: u}
        history_feature_groups: []
    given: &steps
      - input: ref('int_case_steps')
        rows:
          - {subsession_key: 1, step_number: 1, steps_ago: 3, item_key: 7, action: click, last_click_step: 1}
          - {subsession_key: 1, step_number: 2, steps_ago: 2, item_key: 8, action: view, last_click_step: 1}
          - {subsession_key: 1, step_number: 3, steps_ago: 1, item_key: 7, action: view, last_click_step: 1}
          - {subsession_key: 1, step_number: 4, steps_ago: 0, action: search, last_click_step: 1}
    expect:
      rows:
        - {item_key: 7, touch_rank: 1, first_step: 1, last_step: 3, click_step: 1, last_touch_action: view}
        - {item_key: 8, touch_rank: 2, first_step: 2, last_step: 2, click_step: null, last_touch_action: view}

  - name: a_case_knows_its_last_two_actions
    model: rel_case_recency
    given: *steps
    expect:
      rows: [{last_action: search, action_before_last: view, steps_since_item: 1}]

  - name: a_list_sees_earlier_clicks_and_not_its_own
    model: rel_earlier_lists
    given:
      - input: ref('stg_lists')
        rows:
          - {list_key: 1, session_key: 1, list_number: 1, event_order: 1, item_keys: "[7, 8]", prices: "[10, 30]"}
          - {list_key: 2, session_key: 1, list_number: 2, event_order: 2, item_keys: "[8, 9]", list_length: 2}
      - input: ref('stg_clicks')
        rows: [{list_key: 1, event_order: 1, position: 2}, {list_key: 2, event_order: 2, position: 1}]
    expect:
      rows:
        - {list_key: 1, previous_clicked_position: null, last_clicked_price: null, list_overlap: null}
        - {list_key: 2, previous_clicked_position: 2, last_clicked_price: 30, list_overlap: 0.5}

  - name: a_user_is_known_by_what_came_before_the_session
    model: rel_user_items
    given:
      - {input: ref('int_cases'), rows: [{subsession_key: 1, user_key: 1, history_at_start: "2024-01-02"}]}
      - {input: ref('user_click_history'), rows: [{user_key: 1, item_key: 7, known_at: "2024-01-01", clicks: 1}]}
      - input: ref('list_history')
        rows:
          - {user_key: 1, known_at: "2024-01-01", item_keys: "[7]"}
          - {user_key: 1, known_at: "2024-01-02", item_keys: "[7, 8]"}
          - {user_key: 2, known_at: "2024-01-01", item_keys: "[9]"}
    expect:
      rows: [{item_key: 7, user_views: 1, user_clicks: 1}]

  - name: a_window_is_the_total_less_what_came_before_it
    model: rel_trends
    overrides:
      vars: {<<: *settings, history_feature_groups: [trends]}
    given:
      - {input: ref('stg_listed_items'), rows: [{item_key: 7}]}
      - {input: ref('item_first_views'), rows: [{item_key: 7, known_at: "2024-01-02 10:00:00"}]}
      - {input: ref('item_view_history'), rows: [{item_key: 7, known_at: "2024-01-02 10:00:00", views: 4}]}
      - {input: ref('item_touch_history'), rows: []}
      - input: ref('int_candidates')
        rows:
          - {item_key: 7, global_views: 9, history_until: "2024-01-02 12:10:00", history_at_start: "2024-01-02 12:00:00"}
    expect:
      rows: [{views_last_hour: 5, item_age_seconds: 7200}]

  - name: slots_are_placed_against_the_last_touched_item
    model: rel_candidates
    overrides: {vars: *settings}
    given:
      - {input: ref('int_cases'), rows: [{subsession_key: 1, list_length: 3}]}
      - {input: ref('rel_earlier_lists'), rows: [{list_key: 1, previous_item_keys: "[9, 7]", previous_clicked_position: 2}]}
      - {input: ref('rel_item_recency'), rows: [{subsession_key: 1, item_key: 8, touch_rank: 1}]}
      - {input: ref('rel_user_items'), rows: []}
      - input: ref('rel_trends')
        rows:
          - {subsession_key: 1, list_key: 1, position: 1, item_key: 7, price: 30}
          - {subsession_key: 1, list_key: 1, position: 2, item_key: 8, price: 10}
          - {subsession_key: 1, list_key: 1, position: 3, item_key: 9, price: 10}
    expect:
      rows:
        - {position: 1, offset_from_last: -1, price_rank: 3, previous_offset_from_click: 0, slots_below: 2}
        - {position: 2, offset_from_last: 0, price_rank: 1, previous_offset_from_click: null, slots_below: 1}
        - {position: 3, offset_from_last: 1, price_rank: 1, previous_offset_from_click: -1, slots_below: 0}
