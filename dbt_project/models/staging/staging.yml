models:
  - name: raw_events
    description: The log as text under its own column names, one row per row. Its rowid is other tables' row_id.
    columns:
      - {name: _file, description: The file that the row came from., data_tests: [not_null]}
      - {name: _row_hash, description: A hash of all the row's values., data_tests: [not_null]}
      - {name: _fault, description: "Why the line could not be split, if it could not."}
      - {name: _origin, description: "log, test for a --test file, or request for rows given to predict."}

  - name: stg_rows
    description: One row per row of the log, under sessrec's names and types.
    columns:
      - {name: row_id, description: "The row's place in the log, from 0.", data_tests: [unique, not_null]}

  - name: stg_files
    description: One row per file of the log, with its counts of rows and clicks.
    data_tests:
      - unique_together: {arguments: {columns: [origin, file_name]}}

  - name: rejected_rows
    description: One row per row of the log that is not used.
    columns:
      - {name: row_id, description: The rowid in raw_events., data_tests: [unique, not_null]}
      - {name: file_name, description: The file that it came from.}
      - {name: reason, description: Why it is not used., data_tests: [not_null]}
      - {name: row_in_file, description: "Its place among the file's readable rows, from 1."}
      - {name: is_malformed, description: Whether it counts towards max_malformed_share.}
      - {name: content, description: "The row as JSON, or the line's number and fault if it could not be split."}

  - name: stg_row_check
    description: One row that counts rows in and rejected. It fails to build when the log is unusable.
    data_tests: [has_one_row]

  - name: stg_list_rows
    description: One row per shown list, with its items, their values and its context.
    columns:
      - {name: row_id, description: The list's row or its earliest one., data_tests: [unique, not_null]}

  - name: stg_listed_items
    description: One row per item that any list has held.
    columns:
      - {name: item_key, description: A hash of item_id., data_tests: [unique, not_null]}

  - name: stg_row_events
    description: One row per event, before events are put in order.
    data_tests:
      - unique_together: {arguments: {columns: [row_id, part]}}

  - name: stg_events
    description: One row per event, in its session and in a unique order.
    data_tests:
      - unique_together: {arguments: {columns: [session_key, event_order]}}
    columns:
      - {name: session_key, description: A hash of session_id.}
      - {name: event_order, description: "The event's place in its session, from 1: by time, then step, then row."}
      - {name: event_time, description: "In UTC. In a log with no times, a stand-in that orders the sessions."}
      - {name: item_key, description: "A hash of the reference, where that is an item."}
      - {name: repeats_previous, description: Whether the event before has the same action and reference.}
      - {name: lists_so_far, description: "Lists shown in the session, this event's included."}
      - {name: is_past_cap, description: Whether the session is past session_cap_events or session_cap_lists.}

  - name: stg_lists
    description: One row per shown list.
    columns:
      - {name: list_key, description: A hash of the session and the list's place in it., data_tests: [unique, not_null]}
      - {name: as_of, description: The moment that the list's features stand at., data_tests: [not_null]}
      - {name: known_at, description: "When the list was logged, and so when its views count for others."}
      - {name: history_until, description: as_of less history_lag_seconds. History is read strictly before it.}

  - name: stg_slots
    description: One row per slot of each shown list.
    data_tests:
      - unique_together: {arguments: {columns: [list_key, position]}}

  - name: stg_clicks
    description: One row per click on a shown list, matched to that list.
    columns:
      - {name: subsession_key, description: The case., data_tests: [unique, not_null]}
