-- What each event adds to an item's counters, stamped with the event that made it known.
with events as (
    select
        *,
        -- The first list to be shown after the event, counted within its session.
        lists_so_far + 1 as next_list_number,
        {{ feeds_history() }} as feeds_history,
        -- The user stays with an item until the next event, so that event is the one to tell for how long.
        {{ microseconds_between('previous_time', 'event_time') }} as elapsed_us
    from {{ ref('stg_events') }}
)

select
    session_key,
    item_key,
    next_list_number,
    event_time as known_at,
    feeds_history,
    cast(is_click as integer) as clicks,
    cast(not is_click as integer) as interactions,
    if(item_key = previous_item_key, elapsed_us, 0) as dwell_us
from events
where item_key is not null
union all
select
    session_key,
    previous_item_key as item_key,
    next_list_number,
    event_time as known_at,
    feeds_history,
    0 as clicks,
    0 as interactions,
    elapsed_us as dwell_us
from events
where previous_item_key is not null and previous_item_key is distinct from item_key
