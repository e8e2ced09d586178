-- For each moment, when the log was 1,000, 10,000 and 100,000 events shorter. A window counted in events suits
-- any amount of traffic, a log with no times, and a history that has stopped.
{{ config(materialized=next_item_storage()) }}

select
    event_time as known_at,
    lag(event_time, 1000) over in_order as time_1k_ago,
    lag(event_time, 10000) over in_order as time_10k_ago,
    lag(event_time, 100000) over in_order as time_100k_ago
from {{ ref('stg_events') }}
where item_key is not null and {{ feeds_history() }}
window in_order as (order by event_time)
qualify event_time is distinct from lead(event_time) over in_order
