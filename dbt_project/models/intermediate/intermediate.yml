models:
  - name: int_steps
    description: One row per run of identical actions on one reference, but for each session's last. Times are in µs.
    data_tests:
      - unique_together: {arguments: {columns: [session_key, step_number]}}

  - name: int_cases
    description: One row per click on a shown list, with its session's features.
    columns:
      - {name: subsession_key, description: The case., data_tests: [unique, not_null]}
      - {name: is_usable, description: "Whether it has a label, is within the cap and passes the length filter."}

  - name: int_splits
    description: One row per case, with its split.
    columns:
      - {name: subsession_key, description: The case., data_tests: [unique, not_null]}

  - name: int_touches
    description: One row per event and item whose counters it raises.
    columns:
      - {name: item_key, description: A hash of the item's id., data_tests: [not_null]}
      - {name: known_at, description: The time of the event., data_tests: [not_null]}

  - name: int_session_touches
    description: One row per slot whose item the session has touched, with its counters and their stored part.
    data_tests: &one_row_per_slot
      - unique_together: {arguments: {columns: [list_key, position]}}

  - name: int_session_views
    description: One row per slot whose item the session has been shown, with its views and their stored part.
    data_tests: *one_row_per_slot

  - name: int_slot_history
    description: One row per slot of a clicked list, with its item's totals over all sessions.
    data_tests: *one_row_per_slot

  - name: int_slot_counters
    description: One row per slot of a clicked list, with its local and global counters.
    data_tests: *one_row_per_slot

  - name: int_case_steps
    description: One row per case and each of the latest `steps_per_case` steps before its list.
    data_tests:
      - unique_together: {arguments: {columns: [subsession_key, step_number]}}

  - name: int_candidates
    description: One row per case and slot, with the slot's counters and the case's label.
    data_tests:
      - unique_together: {arguments: {columns: [subsession_key, position]}}
