-- Every event, in its session and in a unique order.
{{ config(materialized='stored', meta={'update': 'rows', 'time': 'event_time'}) }}
{# A log that gives a click the time of its list does not say that it came before another list of that time. #}
{% set clicks_last = layout() in ['list_rows', 'slot_rows'] and (has_role('time') or has_role('step')) %}
{% set order = 'event_time, step_order nulls last, ' ~ ('is_click, ' if clicks_last else '') ~ 'row_id, part' %}

with events as (select * from {{ ref('stg_row_events') }}),

{% if has_role('session') or not has_role('time') %}
    in_sessions as (select * replace (coalesce(session_id, user_id) as session_id) from events),
{% else %}
    gaps as (
        select
            *,
            {{ seconds_between('lag(event_time) over by_user', 'event_time') }} as idle_seconds
        from events
        window by_user as (partition by origin, user_id order by {{ order }})
    ),

    in_sessions as (
        select
            * replace (user_id || '@' || max(
                if(idle_seconds <= {{ amount('session_gap_seconds') }}, null, event_time)
            ) over (partition by origin, user_id order by event_time) as session_id)
        from gaps
    ),
{% endif %}

keyed as (
    select
        {% if has_role('time') %}
            *,
        {% else %}
            -- With no times, a session happens all at once at its first row, and held-out ones come last.
            * replace ({{ add_microseconds(
                "timestamp '1970-01-01'",
                "min(row_id) over (partition by origin, session_id) + if(origin = 'log', 0, 1e12)"
            ) }} as event_time),
        {% endif %}
        -- A test file may number its sessions from 1 again.
        {{ surrogate_key(['session_id', "origin = 'test'"]) }} as session_key,
        if(is_on_item, {{ surrogate_key(['reference']) }}, null) as item_key,
        {{ surrogate_key(['action', 'reference']) }} as signal_key
    from in_sessions
)

select
    session_key,
    cast(row_number() over in_order as integer) as event_order,
    row_id,
    origin,
    session_id,
    step,
    event_time,
    action,
    reference,
    item_key,
    list_id,
    has_list,
    is_click,
    is_sort,
    lag(event_time) over in_order as previous_time,
    lag(item_key) over in_order as previous_item_key,
    coalesce(signal_key = lag(signal_key) over in_order, false) as repeats_previous,
    cast(count(nullif(has_list, false)) over in_order as integer) as lists_so_far,
    if(
        event_order > 1000000,
        error('Session ' || session_id || ' is past the limit of 1000000 events. Check the session column.'),
        event_order > {{ amount('session_cap_events') }} or lists_so_far > {{ amount('session_cap_lists') }}
    ) as is_past_cap
from keyed
window in_order as (partition by session_key order by {{ order }} rows unbounded preceding)
