-- For each listed item that the session has been shown before: how often, and how many of those views
-- the history already holds. Other slots have no row.
{{ config(materialized='stored', meta={'update': 'sessions'}) }}

with lists as (select * from {{ ref('stg_lists') }}),

history as ({{ history_of(ref('list_history'), 'session_key', 'lists') }}),

moments as (
    select
        session_key,
        history_until,
        min(event_order) as event_order
    from lists
    group by session_key, history_until
),

-- A stored list of this session counts from the first list here whose history reaches past it.
stored as (
    select
        history.session_key,
        moments.event_order,
        history.item_keys
    from history
    {{ join_latest('history', 'moments', ['session_key'], 'history.known_at < moments.history_until') }}
    where moments.event_order is not null
),

busy_sessions as (
    select session_key from lists
    group by session_key
    having count(*) > 1
    union
    select session_key from stored
),

ledger as (
    select
        slots.session_key,
        slots.item_key,
        slots.event_order,
        slots.position
    from {{ ref('stg_slots') }} as slots
    semi join busy_sessions on slots.session_key = busy_sessions.session_key
    union all
    select
        session_key,
        unnest(item_keys) as item_key,
        event_order,
        null as position
    from stored
),

counted as (
    select
        *,
        count(if(position is null, 1, null)) over so_far as stored_views,
        -- Of the rows before this list, those that are not stored views are local ones.
        rank() over so_far - 1 - stored_views as views
    from ledger
    -- A stored view comes just before the list from which it counts.
    window so_far as (partition by session_key, item_key order by 2 * event_order + sign(coalesce(position, 0)))
)

select
    {{ surrogate_key(['session_key', 'event_order']) }} as list_key,
    position,
    cast(views as integer) as views,
    cast(stored_views as integer) as stored_views
from counted
where position is not null and views + stored_views > 0
