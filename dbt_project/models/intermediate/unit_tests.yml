unit_tests:
  - name: repeats_are_grouped_but_clicks_are_not
    model: int_steps
    overrides:
      vars: &settings
        layout: click_rows
        actions: {click: click, swipe: item}
        context: {}
        slot_values: {}
        min_steps_before_click: 2
        split_by: time
    given:
      - input: ref('stg_events')
        format: sql
        rows: |
          select
            1 as session_key, event_order, action, 'a' as reference, 7 as item_key, repeats_previous,
            action = 'click' as is_click, is_click as has_list, false as is_sort,
            make_timestamp(microsecond) as event_time, lag(event_time) over (order by event_order) as previous_time
          from (values
            (1, 0, 'click', false), (2, 10, 'swipe', false), (3, 14, 'swipe', true),
            (4, 20, 'click', false), (5, 23, 'click', true), (6, 30, 'click', true)
          ) as events (event_order, microsecond, action, repeats_previous)
    expect:
      rows:
        - {step_number: 1, frequency: 1, session_us: 0, gap_us: null, dwell_us: null, since_swipe_us: null}
        - {step_number: 2, frequency: 2, session_us: 14, gap_us: 10, dwell_us: 10, since_swipe_us: 0}
        - {step_number: 3, frequency: 1, session_us: 20, gap_us: 6, dwell_us: 10, since_swipe_us: 6}
        - {step_number: 4, frequency: 1, session_us: 23, gap_us: 3, dwell_us: 3, since_swipe_us: 9}

  - name: a_case_reads_the_step_before_its_list
    model: int_cases
    overrides: {vars: *settings}
    given:
      - input: ref('stg_lists')
        rows:
          - {list_key: 1, session_key: 1, event_order: 1, origin: log}
          - {list_key: 2, session_key: 1, event_order: 5, origin: log}
      - input: ref('stg_clicks')
        rows:
          - {list_key: 1, item_id: a, is_past_cap: false}
          - {list_key: 2, item_id: a, is_past_cap: false}
      - input: ref('int_steps')
        rows:
          - {session_key: 1, step_number: 2, next_event_order: 3, last_sort_step: 2, reference: by price}
          - {session_key: 1, step_number: 3, next_event_order: 5, last_sort_step: 2, last_click_step: 1, clicks_so_far: 1}
    expect:
      rows:
        - {list_key: 1, total_steps: 0, steps_since_click: 0, earlier_clicks: 0, filters: "[]", is_usable: false}
        - {list_key: 2, total_steps: 3, steps_since_click: 2, earlier_clicks: 1, filters: "[by price]", is_usable: true}

  - name: a_case_is_split_by_the_time_of_its_click
    model: int_splits
    overrides: {vars: *settings}
    given:
      - {input: ref('split_cutoffs'), rows: [{train_until: "2024-01-01", validation_until: "2024-01-02"}]}
      - input: ref('int_cases')
        rows:
          - {subsession_key: 1, origin: log, is_usable: true, clicked_at: "2024-01-01"}
          - {subsession_key: 2, origin: log, is_usable: true, clicked_at: "2024-01-02", as_of: "2024-01-01"}
          - {subsession_key: 3, origin: log, is_usable: true, clicked_at: "2024-01-03"}
          - {subsession_key: 4, origin: test, is_usable: true, clicked_at: "2024-01-01"}
          - {subsession_key: 5, origin: log, is_usable: false, clicked_at: "2024-01-01"}
    expect:
      rows:
        - {subsession_key: 1, split: train}
        - {subsession_key: 2, split: validation}
        - {subsession_key: 3, split: test}
        - {subsession_key: 4, split: test}
        - {subsession_key: 5, split: unused}

  - name: the_thesis_holds_out_the_last_click_of_a_users_largest_session
    model: int_splits
    overrides:
      vars: {split_by: thesis, validation_days: ["2024-01-02"], test_days: ["2024-01-03"]}
    given:
      - {input: ref('split_cutoffs'), rows: []}
      - input: ref('int_cases')
        format: sql
        rows: |
          select *, 'log' as origin, true as is_usable, total_steps as event_order
          from (values
            (1, 'ann', 'a', 1, timestamp '2024-01-03 10:00'), (2, 'ann', 'a', 9, '2024-01-03 11:00'),
            (3, 'ann', 'b', 2, '2024-01-03 12:00'), (4, null, 'c', 1, '2024-01-02'), (5, null, 'd', 1, '2024-01-02'),
            (6, 'bob', 'e', 5, '2024-01-01'), (7, 'bob', 'f', 5, '2024-01-04')
          ) as cases (subsession_key, user_id, session_id, total_steps, clicked_at)
    expect:
      rows:
        - {subsession_key: 1, split: train}
        - {subsession_key: 2, split: test}
        - {subsession_key: 3, split: unused}
        - {subsession_key: 4, split: validation}
        - {subsession_key: 5, split: validation}
        - {subsession_key: 6, split: train}
        - {subsession_key: 7, split: unused}

  - name: dwell_is_known_at_the_event_that_ends_it
    model: int_touches
    given:
      - input: ref('stg_events')
        rows:
          - {item_key: 7, is_click: false, event_time: "2024-01-01 00:00:00"}
          - {item_key: 8, is_click: true, event_time: "2024-01-01 00:00:02", previous_item_key: 7, previous_time: "2024-01-01"}
    expect:
      rows:
        - {item_key: 7, known_at: "2024-01-01 00:00:00", clicks: 0, interactions: 1, dwell_us: 0}
        - {item_key: 7, known_at: "2024-01-01 00:00:02", clicks: 0, interactions: 0, dwell_us: 2000000}
        - {item_key: 8, known_at: "2024-01-01 00:00:02", clicks: 1, interactions: 0, dwell_us: 0}

  - name: a_click_counts_from_the_next_list
    model: int_session_touches
    given:
      - {input: ref('stg_lists'), rows: [{session_key: 1}]}
      - {input: ref('int_touches'), rows: [{session_key: 1, item_key: 7, next_list_number: 2, clicks: 1}]}
      - {input: ref('item_touch_history'), rows: [{session_key: 1, item_key: 7, known_at: "2024-01-02", session_clicks: 1}]}
      - input: ref('stg_slots')
        rows:
          - {list_key: 1, list_number: 1, session_key: 1, item_key: 7, history_until: "2024-01-01"}
          - {list_key: 2, list_number: 2, session_key: 1, item_key: 7, history_until: "2024-01-02"}
          - {list_key: 3, list_number: 3, session_key: 1, item_key: 7, history_until: "2024-01-03"}
    expect:
      rows:
        - {list_key: 2, clicks: 1, stored_clicks: null}
        - {list_key: 3, clicks: 1, stored_clicks: 1}

  - name: a_view_is_local_by_order_and_stored_by_time
    model: int_session_views
    given:
      - {input: ref('list_history'), rows: [{session_key: 1, known_at: "2024-01-02", item_keys: "[7]"}]}
      - input: ref('stg_lists')
        rows:
          - {session_key: 1, event_order: 1, history_until: "2024-01-01"}
          - {session_key: 1, event_order: 2, history_until: "2024-01-02"}
          - {session_key: 1, event_order: 3, history_until: "2024-01-03"}
      - input: ref('stg_slots')
        rows:
          - {session_key: 1, event_order: 1, item_key: 7, position: 1}
          - {session_key: 1, event_order: 2, item_key: 7, position: 2}
          - {session_key: 1, event_order: 3, item_key: 7, position: 3}
    expect:
      rows:
        - {position: 2, views: 1, stored_views: 0}
        - {position: 3, views: 2, stored_views: 1}

  - name: history_is_read_strictly_before_the_list
    model: int_slot_history
    overrides:
      vars: {<<: *settings, layout: separate_events}
    given:
      - {input: ref('stg_clicks'), rows: [{list_key: 1}]}
      - {input: ref('stg_listed_items'), rows: [{item_key: 7}, {item_key: 8}]}
      - {input: ref('item_touch_history'), rows: [{item_key: 7, known_at: "2024-01-02", clicks: 4}]}
      - input: ref('item_view_history')
        rows:
          - {item_key: 7, known_at: "2024-01-01", views: 1}
          - {item_key: 7, known_at: "2024-01-02", views: 2}
      - input: ref('stg_slots')
        rows:
          - {list_key: 1, item_key: 7, history_until: "2024-01-02"}
          - {list_key: 1, item_key: 8, history_until: "2024-01-02"}
          - {list_key: 2, item_key: 7, history_until: "2024-01-02"}
    expect:
      rows:
        - {item_key: 7, views: 1, clicks: 0}
        - {item_key: 8, views: 0, clicks: 0}

  - name: global_counters_leave_out_the_session_itself
    model: int_slot_counters
    given:
      - {input: ref('int_slot_history'), rows: [{list_key: 1, position: 1, views: 10, clicks: 5}]}
      - {input: ref('int_session_views'), rows: [{list_key: 1, position: 1, views: 3, stored_views: 2}]}
      - {input: ref('int_session_touches'), rows: [{list_key: 1, position: 1, clicks: 1, stored_clicks: 1}]}
    expect:
      rows: [{local_views: 3, global_views: 8, local_clicks: 1, global_clicks: 4}]

  - name: a_case_has_only_its_latest_steps
    model: int_case_steps
    overrides:
      vars: {steps_per_case: 2}
    given:
      - input: ref('int_cases')
        rows:
          - {subsession_key: 1, session_key: 1, total_steps: 0}
          - {subsession_key: 2, session_key: 1, total_steps: 3}
      - input: ref('int_steps')
        rows:
          - {session_key: 1, step_number: 1}
          - {session_key: 1, step_number: 2, reference: Lisbon}
          - {session_key: 1, step_number: 3, reference: a, item_key: 7}
          - {session_key: 1, step_number: 4}
    expect:
      rows:
        - {subsession_key: 2, step_number: 2, item_id: null}
        - {subsession_key: 2, step_number: 3, item_id: a}

  - name: clicks_on_one_list_are_not_each_others_negatives
    model: int_candidates
    given:
      - {input: ref('stg_listed_items'), rows: []}
      - input: ref('int_slot_counters')
        rows: [{list_key: 1, position: 1}, {list_key: 1, position: 2}, {list_key: 1, position: 3}]
      - input: ref('int_cases')
        rows:
          - {subsession_key: 1, list_key: 1, clicked_position: 1}
          - {subsession_key: 2, list_key: 1, clicked_position: 3}
    expect:
      rows:
        - {subsession_key: 1, position: 1, is_clicked: true, is_other_click: false}
        - {subsession_key: 1, position: 2, is_clicked: false, is_other_click: false}
        - {subsession_key: 1, position: 3, is_clicked: false, is_other_click: true}
        - {subsession_key: 2, position: 1, is_clicked: false, is_other_click: true}
        - {subsession_key: 2, position: 2, is_clicked: false, is_other_click: false}
        - {subsession_key: 2, position: 3, is_clicked: true, is_other_click: false}
