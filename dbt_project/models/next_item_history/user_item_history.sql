-- Each known user's events on items, with running counts over all items and of each one.
{{ config(materialized=next_item_storage()) }}

select
    user_key,
    item_key,
    item_id,
    event_time as known_at,
    row_number() over (partition by user_key order by event_time, session_key, item_number) as event_number,
    count(*) over (partition by user_key order by event_time) as user_events,
    cast(count(*) over (partition by user_key, item_key order by event_time) as integer) as touches
from {{ ref('int_item_events') }}
where user_key is not null and {{ feeds_history() }}
