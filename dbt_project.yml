name: sessrec
profile: sessrec

model-paths: [dbt_project/models]
macro-paths: [dbt_project/macros]
test-paths: [dbt_project/tests]
seed-paths: [dbt_project/seeds]

flags:
  send_anonymous_usage_stats: false
  # The schema describes columns that only some logs have, and dbt would warn of each that is absent.
  warn_error_options: {silence: [JinjaLogWarning]}

on-run-start: "{{ limit_memory() }}{{ mark_spark_build() }}"
on-run-end: "{{ mark_spark_build(results) }}"

models:
  sessrec:
    +persist_docs: {relation: true, columns: true}
    +post-hook: "{{ record_model() }}"
    staging: {+tags: session}
    intermediate: {+tags: session}
    relative: {+tags: session}
    marts: {+tags: session}
    exploration: {+tags: history, +enabled: "{{ target.type == 'duckdb' }}"}
    next_item_history: {+tags: history}
    next_item: {+tags: session}
    history: {+tags: history, +materialized: stored}

vars:
  # Features
  steps_per_case: 25
  # Other sessions' events become visible this late. Set it to the age of production's history.
  history_lag_seconds: 0
  # Groups of features that each cost joins to history when cases are read.
  history_feature_groups: [trends, user]
  # A session's later events feed no history and make no case to train or evaluate on.
  session_cap_events: 5000
  session_cap_lists: 200

  # Cases. Clicks after fewer grouped steps than this are not used; the thesis takes 2.
  min_steps_before_click: 0
  # time: the latest cases are for testing, and those before them for validation.
  # thesis: each user's last click in their largest session on the days named below.
  split_by: time
  validation_share: 0.1
  test_share: 0.1
  validation_days: ["2018-11-03"]
  test_days: ["2018-11-04"]

  # Next item. The actions whose item is a target; all of them if empty.
  target_actions: []
  # SessNet's filters, which the thesis sets to 2, 5, true and (for YooChoose) 1/64. None touches a test file.
  min_session_items: 1
  min_item_events: 1
  drop_test_only_targets: false
  recent_share: 1.0

  # Reading values
  # Used when the log has users and no sessions.
  session_gap_seconds: 1800
  # auto (by size), seconds, milliseconds, microseconds or nanoseconds
  time_unit: auto
  # A strptime pattern, for a spelling that is not recognised.
  time_format: null
  # day_first or month_first: how to read 01/02/2024.
  date_order: null
  # "." or ",": how to read 1,234.
  decimal_mark: null
  list_separator: "|"
  missing_values: ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "None", "\\N", "(not set)"]
  undefined_references: [unknown, undefined, interaction sort button]
  max_malformed_share: 0.02

  # The log. `sessrec init` writes everything from here on; edit it freely.
  logs:
  - path: sessrec/simulated/log.csv.gz
    format: csv
    options: {delim: ','}
  test_logs: []
  layout: click_rows
  columns:
    session: session_id
    user: user_id
    time: timestamp
    step: step
    action: action
    item: reference
    shown: shown
    prices: prices
  actions:
    click: click
    filter: filter
    search: other
    sort: sort
    view details: item
    view image: item
  context:
    city: {column: city, type: category}
    device: {column: device, type: category}
    filters: {column: filters, type: list}
  slot_values: {}
  item_files:
  - path: sessrec/simulated/items.csv.gz
    format: csv
    options: {delim: ','}
  item_columns:
    item: item_id
  item_attributes:
    properties: {column: properties, type: list}
