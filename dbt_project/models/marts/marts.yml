models:
  - name: subsessions
    description: One row per click on a shown list, with the features of its session as the list was shown.
    columns:
      - name: subsession_key
        description: The case. A hash of the session and the click's place in it.
        config: {meta: {role: key}}
        data_tests: [unique, not_null]
      - {name: list_key, description: "The shown list. Clicks on one list share it.", config: {meta: {role: key}}}
      - {name: session_key, description: A hash of the session's id., config: {meta: {role: key}}}
      - {name: session_id, description: "The log's own, or user@start where sessions are cut by a gap.", config: {meta: {role: key}}}
      - {name: user_id, description: "The log's own, or null.", config: {meta: {role: key}}}
      - {name: step, description: "The click's step as the log gives it, else its place in the session.", config: {meta: {role: key}}}
      - {name: row_id, description: "The rowid in raw_events of the list's row, for reading raw columns.", config: {meta: {role: key}}}
      - {name: as_of, description: "When the list was shown, or else the time of the last event before the click.", config: {meta: {role: key}}}
      - name: split
        description: train, validation, test, or unused for a case that is unlabelled, capped or filtered out.
        config: {meta: {role: key}}
        data_tests:
          - accepted_values: {arguments: {values: [train, validation, test, unused]}}
      - {name: clicked_at, description: The time of the click., config: {meta: {role: label}}}
      - {name: clicked_item_id, description: "The clicked item, or null if it is to be predicted.", config: {meta: {role: label}}}
      - {name: clicked_position, description: "The clicked item's slot, from 1.", config: {meta: {role: label}}}
      - {name: earlier_clicks, description: Clicks earlier in the session.}
      - {name: steps_since_click, description: "Grouped steps since the last click, or since the start."}
      - {name: total_steps, description: Grouped steps before the list.}
      - {name: session_seconds, description: From the session's first event to its last one before the list.}
      - {name: filters, description: "Active filters, and any sort order chosen since the last click."}
      - {name: list_length, description: Slots in the list.}

  - name: subsession_events
    description: One row per grouped step before a click, for the latest `steps_per_case` steps.
    data_tests:
      - unique_together: {arguments: {columns: [subsession_key, step_number]}}
    columns:
      - {name: subsession_key, description: The case., config: {meta: {role: key}}}
      - {name: item_key, description: "A hash of item_id, or null.", config: {meta: {role: key}}}
      - {name: reference, description: "What the step acted on: an item, a filter, a place.", config: {meta: {role: key}}}
      - {name: first_time, description: The time of the step's first event., config: {meta: {role: key}}}
      - {name: last_time, description: The time of the step's last event., config: {meta: {role: key}}}
      - {name: step_number, description: "The step's place in its session, from 1."}
      - {name: action, description: "The log's action, in lower case."}
      - {name: item_id, description: "The reference, where it is an item."}
      - {name: frequency, description: How many events the step groups.}
      - {name: session_seconds, description: From the session's start to the step's end (Eq. 4.1a).}
      - {name: gap_seconds, description: From the end of the step before to this one's start (Eq. 4.1b).}
      - {name: has_gap, description: False on a session's first step.}
      - {name: action_seconds, description: From the step's start to its end (Eq. 4.1d).}
      - {name: dwell_seconds, description: From the start of the step before to this one's start (Eq. 4.1e).}
      - {name: has_dwell, description: False on a session's first step.}

  - name: subsession_candidates
    description: One row per slot of a clicked list, with what was known of its item as the list was shown.
    data_tests:
      - unique_together: {arguments: {columns: [subsession_key, position]}}
    columns:
      - {name: subsession_key, description: The case., config: {meta: {role: key}}}
      - {name: item_key, description: A hash of item_id., config: {meta: {role: key}}}
      - {name: is_clicked, description: "Whether this case's click is on the slot; null if unknown.", config: {meta: {role: label}}}
      - name: is_other_click
        description: Whether another click on the same list is on the slot, which is then no rival.
        config: {meta: {role: label}}
      - {name: item_id, description: The log's own.}
      - {name: position, description: "The slot, from 1."}
      - {name: price, description: "As shown, or null."}
      - {name: local_views, description: Earlier slots of this session that held the item.}
      - {name: local_clicks, description: Earlier clicks on it in this session.}
      - {name: local_interactions, description: "Earlier events on it in this session, other than clicks."}
      - {name: local_dwell_seconds, description: "Time from each event on it to the next event, in this session."}
      - {name: global_views, description: "As local_views, in other sessions and strictly before as_of."}
      - {name: global_clicks, description: "As local_clicks, in other sessions and strictly before as_of."}
      - {name: global_interactions, description: "As local_interactions, in other sessions and strictly before as_of."}
      - {name: global_dwell_seconds, description: "As local_dwell_seconds, in other sessions and strictly before as_of."}

  - name: log_profile
    description: The log at a glance, one row per measure.
    columns:
      - {name: measure, description: What is counted., data_tests: [unique, not_null]}
