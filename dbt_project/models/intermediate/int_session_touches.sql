-- For each listed item that the session has touched: its counters in this session, and how much of them
-- the history already holds. Nine slots in ten were never touched, and have no row.
{{ config(materialized='stored', meta={'update': 'sessions'}) }}

with lists as (select * from {{ ref('stg_lists') }}),

-- Summing up to each list first leaves the running totals one row per list, not one per swipe.
touches as (
    select
        session_key,
        item_key,
        next_list_number,
        cast(sum(clicks) as integer) as clicks,
        cast(sum(interactions) as integer) as interactions,
        cast(sum(dwell_us) as bigint) as dwell_us
    from {{ ref('int_touches') }}
    group by all
),

totals as (
    select
        session_key,
        item_key,
        next_list_number,
        cast(sum(clicks) over so_far as integer) as clicks,
        cast(sum(interactions) over so_far as integer) as interactions,
        cast(sum(dwell_us) over so_far as bigint) as dwell_us
    from touches
    window so_far as (partition by session_key, item_key order by next_list_number)
),

stored as ({{ history_of(ref('item_touch_history'), 'session_key', 'lists') }}),

pairs as (
    select
        session_key,
        item_key
    from touches
    union all
    select
        session_key,
        item_key
    from stored
),

slots as (
    select slots.* from {{ ref('stg_slots') }} as slots
    semi join pairs on slots.session_key = pairs.session_key and slots.item_key = pairs.item_key
)

select
    slots.list_key,
    slots.position,
    totals.clicks,
    totals.interactions,
    totals.dwell_us,
    stored.session_clicks as stored_clicks,
    stored.session_interactions as stored_interactions,
    stored.session_dwell_us as stored_dwell_us
from slots
{{ join_latest('slots', 'totals', ['session_key', 'item_key'], 'slots.list_number >= totals.next_list_number') }}
{{ join_history('slots', 'stored', ['session_key', 'item_key']) }}
where totals.clicks is not null or stored.session_clicks is not null
