-- One row per session prefix, named by its last event, so that storage grows only with the session's length.
{{ config(materialized=next_item_storage(), meta={'update': 'rows'}) }}

with events as (
    select
        *,
        row_number() over (partition by session_key, item_key order by item_number) > 1 as is_return
    from {{ ref('int_item_events') }}
)

select
    {{ surrogate_key(['session_key', 'event_order']) }} as next_item_key,
    * exclude (is_return, is_past_cap),
    cast(count(nullif(is_return, false)) over in_order as integer) as returns_so_far,
    {{ seconds_between('lag(event_time) over in_order', 'event_time') }} as last_gap_seconds,
    lead(item_id) over in_order as target_item_id,
    lead(action) over in_order as target_action,
    lead(event_time) over in_order as target_at,
    lead(row_id) over in_order as target_row_id,
    lead(is_return) over in_order as is_repeat,
    coalesce(
        not lead(is_past_cap) over in_order
        {% if var('target_actions') %}
            and {{ is_one_of('target_action', var('target_actions') | map('lower') | list) }}
        {% endif %},
        false
    ) as is_usable
from events
window in_order as (partition by session_key order by item_number)
-- A whole session has no target. It is a case only when it is sent to `predict`.
qualify target_item_id is not null or origin = 'request'
