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
        unnest(earlier_keys) as earlier_key,
        generate_subscripts(earlier_keys, 1) = 1 as is_transition
    from events
),

both_ways as (
    select * from near
    where earlier_key is not null
    union all
    select
        earlier_key as item_key,
        known_at,
        item_key as earlier_key,
        false as is_transition
    from near
    where near.earlier_key != near.item_key
)

select
    earlier_key,
    item_key,
    known_at,
    cast(count(nullif(is_transition, false)) over so_far as integer) as transitions,
    cast(count(*) over so_far as integer) as meetings
from both_ways
window so_far as (partition by earlier_key, item_key order by known_at)
