-- One row per case and slot, with its item's click rate in other sessions: always, and in the last hour.
with candidates as (
    select
        *,
        -- The window reaches back at least to the session's start, so its far end holds nothing of the session.
        least(history_at_start, {{ add_microseconds('history_until', -3600 * 1000000) }}) as hour_start,
        global_clicks / (global_views + 10) as click_rate
    from {{ ref('int_candidates') }}
),

old_views as ({{ of_listed_items(ref('item_view_history')) }}),

old_touches as ({{ of_listed_items(ref('item_touch_history')) }}),

first_views as ({{ of_listed_items(ref('item_first_views')) }})

{% if has_group('trends') %}
    select
        candidates.*,
        candidates.global_views - coalesce(old_views.views, 0) as views_last_hour,
        candidates.global_clicks - coalesce(old_touches.clicks, 0) as clicks_last_hour,
        (clicks_last_hour + 0.25) / (views_last_hour + 5) as click_rate_last_hour,
        coalesce({{ seconds_between('first_views.known_at', 'candidates.history_at_start') }}, 0) as item_age_seconds
    from candidates
    {{ join_history('candidates', 'old_views', ['item_key'], 'candidates.hour_start') }}
    {{ join_history('candidates', 'old_touches', ['item_key'], 'candidates.hour_start') }}
    {{ join_history('candidates', 'first_views', ['item_key'], 'candidates.history_at_start') }}
{% else %}
    select * from candidates
{% endif %}
