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
      - name: last_action
        description: The action of the last step.
        config: {meta: {group: recency}}
      - name: action_before_last
        description: The action of the step before it.
        config: {meta: {group: recency}}
      - name: last_frequency
        description: How many events the last step groups.
        config: {meta: {group: recency}}
      - name: last_gap_seconds
        description: The pause before the last step.
        config: {meta: {group: recency}}
      - name: last_action_seconds
        description: How long the last step took.
        config: {meta: {group: recency}}
      - name: seconds_since_click
        description: From the last click among the latest steps to as_of.
        config: {meta: {group: recency}}
      - name: steps_since_item
        description: Steps since the last one on an item.
        config: {meta: {group: recency}}
      - name: list_overlap
        description: The share of this list that was in the session's previous one.
        config: {meta: {group: recency}}
      - name: mean_clicked_position
        description: The mean slot of the session's clicks.
        config: {meta: {group: order}}
      - name: previous_clicked_position
        description: The slot clicked on the previous list.
        config: {meta: {group: order}}
      - name: clicked_price_level
        description: The mean log of the session's clicked prices over their lists' medians.
        config: {meta: {group: prices}}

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
      - name: slots_below
        description: Slots after this one.
        config: {meta: {group: order}}
      - name: last_item_position
        description: The slot of the item touched last, if it is listed.
        config: {meta: {group: order}}
      - name: offset_from_last
        description: The slot less that of the item touched last.
        config: {meta: {group: order}}
      - name: offset_from_second_last
        description: The slot less that of the item touched before the last one.
        config: {meta: {group: order}}
      - name: offset_from_latest_listed
        description: The slot less that of the listed item touched most lately.
        config: {meta: {group: order}}
      - name: offset_from_last_click
        description: The slot less that of the listed item clicked most lately.
        config: {meta: {group: order}}
      - name: offset_from_lowest_touched
        description: The slot less the lowest touched one.
        config: {meta: {group: order}}
      - name: offset_from_touched_above
        description: The slot less the nearest touched one above it.
        config: {meta: {group: order}}
      - name: price_to_cheapest_above
        description: The log of the price over the lowest in earlier slots.
        config: {meta: {group: order}}
      - name: price_to_mean_above
        description: The log of the price over the mean of earlier slots.
        config: {meta: {group: order}}
      - name: previous_position
        description: The item's slot in the session's previous list.
        config: {meta: {group: order}}
      - name: previous_offset_from_click
        description: That slot less the one clicked there. Negative means that it was skipped.
        config: {meta: {group: order}}
      - name: slots_moved
        description: The slot less previous_position.
        config: {meta: {group: order}}
      - name: touch_rank
        description: 1 for the item touched last, 2 for the one before, and so on.
        config: {meta: {group: recency}}
      - name: steps_since_touch
        description: Steps since the last one on the item.
        config: {meta: {group: recency}}
      - name: steps_since_first_touch
        description: Steps since the first one on the item, among the latest steps.
        config: {meta: {group: recency}}
      - name: last_touch_action
        description: The action of the last step on the item.
        config: {meta: {group: recency}}
      - name: last_touch_frequency
        description: How many events that step groups.
        config: {meta: {group: recency}}
      - name: touched_in_list
        description: Slots of this list whose item was touched.
        config: {meta: {group: recency}}
      - name: local_views_to_list
        description: local_views less the list's mean.
        config: {meta: {group: recency}}
      - name: seconds_since_touch
        description: From the last event on the item to as_of.
        config: {meta: {group: recency}}
      - name: price_rank
        description: 1 for the cheapest in the list.
        config: {meta: {group: prices}}
      - name: price_to_median
        description: The log of the price over the list's median.
        config: {meta: {group: prices}}
      - name: price_to_touched
        description: The log of the price over the mean of the touched slots.
        config: {meta: {group: prices}}
      - name: price_to_last_touched
        description: The log of the price over that of the listed item touched most lately.
        config: {meta: {group: prices}}
      - name: price_to_clicked
        description: The log of the price over the geometric mean of the session's clicks.
        config: {meta: {group: prices}}
      - name: price_to_last_clicked
        description: The log of the price over that of the last click.
        config: {meta: {group: prices}}
      - name: click_rate
        description: global_clicks over global_views plus 10.
        config: {meta: {group: popularity}}
      - name: click_rate_to_list
        description: click_rate less the list's mean.
        config: {meta: {group: popularity}}
      - name: global_views_to_list
        description: global_views over the list's mean, with one added to each.
        config: {meta: {group: popularity}}
      - name: views_last_hour
        description: global_views in the last hour, or since the session began if that is longer.
        config: {meta: {group: trends}}
      - name: clicks_last_hour
        description: global_clicks in the same window.
        config: {meta: {group: trends}}
      - name: click_rate_last_hour
        description: Those clicks plus 0.25, over those views plus 5.
        config: {meta: {group: trends}}
      - name: click_rate_last_hour_to_list
        description: That rate over the list's mean.
        config: {meta: {group: trends}}
      - name: item_age_seconds
        description: From the item's first view to the session's start, or 0.
        config: {meta: {group: trends}}
      - name: item_age_rank
        description: 1 for the newest item in the list.
        config: {meta: {group: trends}}
      - name: user_views
        description: Slots that held the item in the user's last 20 lists before this session.
        config: {meta: {group: user}}
      - name: user_clicks
        description: The user's clicks on it before this session, if it is among those.
        config: {meta: {group: user}}
      - name: seconds_since_user_view
        description: From the latest of those lists to as_of.
        config: {meta: {group: user}}
      - name: touches_by_*
        description: Events of one action on the item, among the latest steps.
        config: {meta: {group: recency}}

  - name: log_profile
    description: The log at a glance, one row per measure.
    columns:
      - {name: measure, description: What is counted., data_tests: [unique, not_null]}

  - name: next_items
    description: One row per session prefix, named by its last event on an item, with the item that came next.
    columns:
      - name: next_item_key
        description: The case. A hash of the session and the place in it of the prefix's last event.
        config: {meta: {role: key}}
        data_tests: [unique, not_null]
      - {name: session_key, description: A hash of the session's id., config: {meta: {role: key}}}
      - {name: session_id, description: "The log's own, or user@start.", config: {meta: {role: key}}}
      - {name: user_id, description: "The log's own, or null.", config: {meta: {role: key}}}
      - {name: step, description: The step of the prefix's last event., config: {meta: {role: key}}}
      - {name: row_id, description: That event's rowid in raw_events., config: {meta: {role: key}}}
      - {name: as_of, description: That event's time., config: {meta: {role: key}}}
      - {name: item_id, description: That event's item., config: {meta: {role: key}}}
      - {name: action, description: That event's action., config: {meta: {role: key}}}
      - {name: split, description: "train, validation, test or unused.", config: {meta: {role: key}}}
      - {name: target_item_id, description: The next item., config: {meta: {role: label}}}
      - {name: target_action, description: The action on it., config: {meta: {role: label}}}
      - {name: target_at, description: Its time., config: {meta: {role: label}}}
      - {name: is_repeat, description: Whether the prefix holds it already., config: {meta: {role: label}}}
      - {name: last_gap_seconds, description: The time between the prefix's last two events.}
      - {name: prefix_length, description: Events in the prefix.}
      - {name: returns_so_far, description: Those of them on an item that it held already.}

  - name: next_item_candidates
    description: One row per row of retrieved_items, with what was known of the item at the end of the prefix.
    data_tests:
      - unique_together: {arguments: {columns: [next_item_key, item_key]}}
    columns:
      - {name: next_item_key, description: The case., config: {meta: {role: key}}}
      - {name: item_id, description: The log's own., config: {meta: {role: key}}}
      - name: local_touches
        description: Events on it in the prefix.
        config: {meta: {group: recency}}
      - name: steps_since_touch
        description: Events since the last of those.
        config: {meta: {group: recency}}
      - name: first_touch_step
        description: The place of the first of those.
        config: {meta: {group: recency}}
      - name: global_events
        description: Events on it in other sessions.
        config: {meta: {group: popularity}}
      - name: events_in_last_*
        description: Those among the log's last 1,000, 10,000 or 100,000 events before the session, and since.
        config: {meta: {group: trends}}
      - name: share_in_last_*
        description: The same, as a smoothed share of global_events.
        config: {meta: {group: trends}}
      - name: transitions_from_*
        description: How often it came right after the prefix's last item, or its second last.
        config: {meta: {group: pairs}}
      - name: meetings_with_*
        description: How often it came within three steps of that item.
        config: {meta: {group: pairs}}
      - name: meeting_rate_with_*
        description: The same, as a smoothed share of global_events.
        config: {meta: {group: pairs}}
      - name: transition_share
        description: Its smoothed share of the candidates' transitions_from_last.
        config: {meta: {group: pairs}}
      - name: user_touches
        description: The user's events on it before this session.
        config: {meta: {group: user}}
