-- One row per slot of each clicked list, with its counters. Local ones read this session. Global ones
-- read the others: all of history, less what history holds of this session.
with slots as (select * from {{ ref('int_slot_history') }}),

shown as (select * from {{ ref('int_session_views') }}),

touched as (select * from {{ ref('int_session_touches') }})

select
    slots.* exclude (views, clicks, interactions, dwell_us),
    coalesce(shown.views, 0) as local_views,
    coalesce(touched.clicks, 0) as local_clicks,
    coalesce(touched.interactions, 0) as local_interactions,
    coalesce(touched.dwell_us, 0) / 1e6 as local_dwell_seconds,
    slots.views - coalesce(shown.stored_views, 0) as global_views,
    slots.clicks - coalesce(touched.stored_clicks, 0) as global_clicks,
    slots.interactions - coalesce(touched.stored_interactions, 0) as global_interactions,
    (slots.dwell_us - coalesce(touched.stored_dwell_us, 0)) / 1e6 as global_dwell_seconds
from slots
left join shown on slots.list_key = shown.list_key and slots.position = shown.position
left join touched on slots.list_key = touched.list_key and slots.position = touched.position
