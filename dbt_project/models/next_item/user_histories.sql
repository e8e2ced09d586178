-- For each session, the latest 50 items that its user touched before it began.
with sessions as (
    select * from {{ ref('int_item_events') }}
    where item_number = 1
),

history as ({{ history_of(ref('user_item_history'), 'user_key', 'sessions') }}),

wanted as (
    select
        sessions.session_key,
        sessions.user_key,
        unnest(range(greatest(1, history.user_events - 49), history.user_events + 1)) as event_number
    from sessions
    {{ join_history('sessions', 'history', ['user_key'], 'sessions.history_at_start') }}
    where history.user_events is not null
)

select
    wanted.session_key,
    wanted.event_number,
    history.item_id
from wanted
inner join history on wanted.user_key = history.user_key and wanted.event_number = history.event_number
