# Each test names the settings that it depends on, so that it passes in any workspace.
unit_tests:
  - name: rows_are_read_as_people_write_them
    model: stg_rows
    overrides:
      vars: &mapping
        layout: click_rows
        columns: {session: s, time: t, step: n, action: a, item: r, shown: l, prices: p}
        actions: {click: click, sort: sort, filter: filter, search: other}
        context: {}
        slot_values: {}
        list_separator: "|"
        missing_values: ["", NA]
        undefined_references: [unknown]
        time_unit: auto
        time_format: null
        date_order: day_first
        decimal_mark: null
        history_lag_seconds: 5
        session_cap_events: 3
        session_cap_lists: 200
        max_malformed_share: 0.02
    given:
      - input: ref('raw_events')
        format: sql
        rows: |
          select *, 'log' as _origin, 'f' as _file, 0 as _row_hash, null as _fault, '1' as n, 'x' as r, '' as p
          from (values
            (0, '007', '1700000000', 'Click', 'a|b'),
            (1, ' 007 ', '1700000000000', 'view', '["a", "b"]'),
            (2, 'NA', '2023-11-14T23:13:20+01:00', 'view', 'a | b'),
            (3, '7', '14/11/2023 22:13:20', 'view', '')
          ) as log (rowid, s, t, a, l)
    expect:
      rows:
        - {session_id: "007", event_time: "2023-11-14 22:13:20", is_click: true, shown_ids: "[a, b]"}
        - {session_id: "007", event_time: "2023-11-14 22:13:20", is_click: false, shown_ids: "[a, b]"}
        - {session_id: null, event_time: "2023-11-14 22:13:20", is_click: false, shown_ids: "[a, b]"}
        - {session_id: "7", event_time: "2023-11-14 22:13:20", is_click: false, shown_ids: null}

  - name: each_unused_row_has_one_reason
    model: rejected_rows
    overrides: {vars: *mapping}
    given:
      - {input: ref('stg_files'), rows: []}
      - input: ref('raw_events')
        format: sql
        rows: select range as rowid, 'f' as _file, 0 as _row_hash, null as _fault, 'log' as _origin from range(6)
      - input: ref('stg_rows')
        rows:
          - {row_id: 0, row_hash: 1, origin: log, session_id: s, event_time: "2024-01-01"}
          - {row_id: 1, row_hash: 1, origin: log, session_id: s, event_time: "2024-01-01"}
          - {row_id: 2, row_hash: 2, origin: log, session_id: s}
          - {row_id: 3, row_hash: 3, origin: log, session_id: s, event_time: "2024-01-01", reference: unknown}
          - {row_id: 4, row_hash: 4, origin: log, session_id: s, event_time: "2024-01-01", is_click: true,
             reference: c, shown: a|b, shown_ids: "[a, b]"}
          - {row_id: 5, row_hash: 5, origin: log, session_id: s, event_time: "2024-01-01", is_click: true,
             shown: a|b, shown_ids: "[a, b]"}
    expect:
      rows:
        - {row_id: 1, reason: duplicate, is_malformed: false}
        - {row_id: 2, reason: unreadable time, is_malformed: true}
        - {row_id: 3, reason: undefined reference, is_malformed: false}
        - {row_id: 4, reason: clicked item not in its list, is_malformed: false}

  - name: a_few_bad_rows_do_not_stop_a_build
    model: stg_row_check
    overrides: {vars: *mapping}
    given:
      - {input: ref('stg_files'), rows: [{rows_in: 1}, {rows_in: 1}]}
      - {input: ref('rejected_rows'), rows: [{row_id: 1, is_malformed: true}]}
    expect:
      rows: [{rows_in: 2, rows_rejected: 1, is_usable: true}]

  - name: slot_rows_are_gathered_by_position
    model: stg_list_rows
    overrides:
      vars: {<<: *mapping, layout: slot_rows}
    given:
      - {input: ref('rejected_rows'), rows: []}
      - input: ref('stg_rows')
        rows:
          - {row_id: 0, session_id: s, list_id: a, is_slot: true, slot_order: 2, reference: x, prices: "1,5"}
          - {row_id: 1, session_id: s, list_id: a, is_slot: true, slot_order: 1, reference: y, prices: "3"}
          - {row_id: 2, session_id: s, list_id: b, is_slot: true, slot_order: 1, reference: x, prices: "2"}
    expect:
      rows:
        - {row_id: 1, item_ids: "[y, x]", prices: "[3, 1.5]"}
        - {row_id: 2, item_ids: "[x]", prices: "[2]"}

  - name: a_sort_is_a_filter_selection_and_names_no_item
    model: stg_row_events
    overrides: {vars: *mapping}
    given:
      - {input: ref('rejected_rows'), rows: []}
      - {input: ref('stg_list_rows'), rows: []}
      - {input: ref('stg_row_check'), rows: [{is_usable: true}]}
      - input: ref('stg_rows')
        rows:
          - {row_id: 0, action: sort, reference: by price}
          - {row_id: 1, action: swipe, reference: "12"}
    expect:
      rows:
        - {row_id: 0, action: filter, is_sort: true, is_on_item: false}
        - {row_id: 1, action: swipe, is_sort: false, is_on_item: true}

  - name: events_go_by_time_then_step_and_stop_counting_at_the_cap
    model: stg_events
    overrides: {vars: *mapping}
    given:
      - input: ref('stg_row_events')
        rows:
          - {row_id: 0, session_id: s, event_time: "2024-01-02", step_order: 1, action: view, reference: b}
          - {row_id: 1, session_id: s, event_time: "2024-01-01", step_order: 3, action: view, reference: a}
          - {row_id: 2, session_id: s, event_time: "2024-01-01", step_order: 2, action: view, reference: a}
          - {row_id: 3, session_id: s, event_time: "2024-01-03", step_order: 4, action: view, reference: c}
    expect:
      rows:
        - {row_id: 2, event_order: 1, repeats_previous: false, is_past_cap: false}
        - {row_id: 1, event_order: 2, repeats_previous: true, is_past_cap: false}
        - {row_id: 0, event_order: 3, repeats_previous: false, is_past_cap: false}
        - {row_id: 3, event_order: 4, repeats_previous: false, is_past_cap: true}

  - name: a_list_logged_with_its_click_stands_at_the_event_before
    model: stg_lists
    overrides: {vars: *mapping}
    given:
      - {input: ref('stg_list_rows'), rows: [{row_id: 0}, {row_id: 1}, {row_id: 2}]}
      - input: ref('stg_events')
        rows:
          - {row_id: 0, has_list: true, is_click: true, event_time: "2024-01-01 00:00:10"}
          - {row_id: 1, has_list: true, is_click: true, event_time: "2024-01-01 00:00:30", previous_time: "2024-01-01 00:00:20"}
          - {row_id: 2, has_list: true, is_click: false, event_time: "2024-01-01 00:00:50", previous_time: "2024-01-01 00:00:40"}
    expect:
      rows:
        - {row_id: 0, as_of: "2024-01-01 00:00:10", history_until: "2024-01-01 00:00:05"}
        - {row_id: 1, as_of: "2024-01-01 00:00:20", history_until: "2024-01-01 00:00:15"}
        - {row_id: 2, as_of: "2024-01-01 00:00:50", history_until: "2024-01-01 00:00:45"}

  - name: a_slot_with_no_price_is_still_a_slot
    model: stg_slots
    overrides: {vars: *mapping}
    given:
      - {input: ref('stg_lists'), rows: [{list_key: 1, item_keys: "[7, 8]"}]}
    expect:
      rows:
        - {position: 1, item_key: 7, price: null}
        - {position: 2, item_key: 8, price: null}

  - name: a_click_goes_to_its_named_list_or_else_the_latest_that_held_its_item
    model: stg_clicks
    overrides:
      vars: {<<: *mapping, layout: separate_events}
    given:
      - input: ref('stg_lists')
        rows:
          - {list_key: 1, session_key: 1, event_order: 1, origin: log}
          - {list_key: 2, session_key: 1, event_order: 2, origin: log}
      - input: ref('stg_slots')
        rows:
          - {list_key: 1, session_key: 1, event_order: 1, item_key: 7, list_id: top}
          - {list_key: 2, session_key: 1, event_order: 2, item_key: 7, list_id: side}
      - input: ref('stg_events')
        rows:
          - {session_key: 1, event_order: 3, is_click: true, has_list: false, item_key: 7, list_id: top}
          - {session_key: 1, event_order: 4, is_click: true, has_list: false, item_key: 7}
          - {session_key: 1, event_order: 5, is_click: true, has_list: false, item_key: 8}
    expect:
      rows:
        - {event_order: 3, list_key: 1}
        - {event_order: 4, list_key: 2}
