-- Running counts for each pair of items: how often the second came right after the first, and how often the two
-- were within three steps of each other, in either order.
{{ config(materialized=next_item_storage()) }}

with events as (
    select
        item_key,
        event_time as known_at,
        [lag(item_key, 1) over in_order, lag(item_key, 2) over in_order, lag(item_key, 3) over in_order] as earlier_keys
    from {{ ref('stg_events') }}
    where item_key is not null and {{ feeds_history() }}
    window in_order as (partition by session_key order by event_order)
),

near as (
    select
        item_key,
        known_at,
        {{ unnest_together({'earlier_key': 'earlier_keys'}, 'steps_apart') }}
    from events
),

increments as (
    select
        earlier_key,
        item_key,
        known_at,
        if(steps_apart = 1, 1, 0) as transitions,
        1 as meetings
    from near
    where earlier_key is not null
    union all
    select
        item_key as earlier_key,
        earlier_key as item_key,
        known_at,
        0 as transitions,
        1 as meetings
    from near
    where near.earlier_key != near.item_key
)

{{ running_totals(['earlier_key', 'item_key'], {'transitions': 'integer', 'meetings': 'integer'}) }}
