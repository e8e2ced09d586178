# The tables and figures of section 4.2 of Pereira (2021). They read the whole log, so no feature may read them.
models:
  - name: explore_actions
    description: Events of each action, and the steps that they group into (Figure 4.3).
    columns: [{name: action, data_tests: [unique]}]
  - name: explore_actions_by_step
    description: The mix of actions at each of a session's first 25 events (Figures 4.4 and 4.5).
    data_tests: [{unique_together: {arguments: {columns: [event_order, action]}}}]
  - name: explore_session_sizes
    description: Sessions by their number of grouped steps (Figure 4.6).
    columns: [{name: steps, data_tests: [unique]}]
  - name: explore_sessions_per_user
    description: Users by their number of sessions with a shown list (Figure 4.8).
    columns: [{name: sessions, data_tests: [unique]}]
  - name: explore_click_positions
    description: Clicks by slot (Figures 4.9 and B.2).
    columns: [{name: clicked_position, data_tests: [unique]}]
  - name: explore_list_lengths
    description: Shown lists by length (Figure 4.12).
    columns: [{name: list_length, data_tests: [unique]}]
  - name: explore_price_ranks
    description: Clicks by the rank of their price in the list; the cheapest is 1 (Figure 4.15).
    columns: [{name: price_rank, data_tests: [unique]}]
  - name: explore_filters
    description: Cases by active filter or sort order (Table 4.1).
    columns: [{name: filter_name, data_tests: [unique]}]
  - name: explore_returning_interest
    description: The click rate of items that the session has touched before, and of the rest (Table 4.2).
    columns: [{name: was_touched, data_tests: [unique]}]
