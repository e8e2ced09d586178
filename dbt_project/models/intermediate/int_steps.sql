-- One row per run of identical actions on one reference, with the time deltas of the thesis's Eq. 4.1.
{{ config(materialized='stored', meta={'update': 'sessions'}) }}

with first_events as (
    select
        *,
        {{ microseconds_between('previous_time', 'event_time') }} as gap_us
    from {{ ref('stg_events') }}
    -- Twenty swipes through one gallery are one signal, not twenty steps.
    -- A click stays apart: merged with the one before, it would give away its label.
    where is_click or has_list or not repeats_previous
),

steps as (
    select
        session_key,
        action,
        reference,
        item_key,
        is_click,
        is_sort,
        event_time as first_time,
        cast(row_number() over in_order as integer) as step_number,
        -- The next step's first event knows where and when this one ended.
        lead(event_order) over in_order as next_event_order,
        next_event_order - event_order as frequency,
        lead(previous_time) over in_order as last_time,
        first_value(event_time) over in_order as session_start,
        gap_us,
        {{ microseconds_between('lag(event_time) over in_order', 'event_time') }} as dwell_us,
        cast(coalesce(sum(gap_us) over in_order, 0) as bigint) as gaps_so_far_us
    from first_events
    window in_order as (partition by session_key order by event_order rows unbounded preceding)
    -- A session's last step comes before no list, so no case reads it.
    qualify next_event_order is not null
)

select
    session_key,
    step_number,
    next_event_order,
    action,
    reference,
    item_key,
    frequency,
    first_time,
    last_time,
    {{ microseconds_between('session_start', 'last_time') }} as session_us,
    gap_us,
    dwell_us,
    {% for action, name in step_actions().items() %}
        gaps_so_far_us - max(if(action = {{ literal(action) }}, gaps_so_far_us, null)) over in_order
            as since_{{ name }}_us,
    {% endfor %}
    cast(count(nullif(is_click, false)) over in_order as integer) as clicks_so_far,
    max(if(is_click, step_number, 0)) over in_order as last_click_step,
    max(if(is_sort, step_number, 0)) over in_order as last_sort_step
from steps
window in_order as (partition by session_key order by step_number rows unbounded preceding)
