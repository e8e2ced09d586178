-- The top items of each block of 1,000 events, known once the next block begins.
{{ config(materialized=next_item_storage()) }}

with events as (
    select
        reference as item_id,
        event_time,
        (rank() over (order by event_time) - 1) // 1000 as block
    from {{ ref('stg_events') }}
    where item_key is not null and {{ feeds_history() }}
),

counted as (
    select
        block,
        item_id,
        count(*) as events,
        min(event_time) as first_time
    from events
    group by block, item_id
)

select
    lead(min(first_time)) over (order by block) as known_at,
    arg_min(item_id, (-events, item_id), 30) as item_ids
from counted
group by block
qualify known_at is not null
