-- One row per event on an item, numbered within its session: the sequences that next-item models read.
-- depends_on: {{ ref('filtered_out') }}
{{ config(materialized=next_item_storage(), meta={'update': 'rows'}) }}

{% set lag_us = -1000000 * amount('history_lag_seconds') if has_role('time') else 0 %}

with events as (
    select
        events.*,
        log_rows.user_id
    from {{ ref('stg_events') }} as events
    inner join {{ ref('stg_rows') }} as log_rows on events.row_id = log_rows.row_id
    {% if var('min_item_events') > 1 or var('min_session_items') > 1 %}
        -- A test file is taken as it is given.
        anti join {{ ref('filtered_out') }} as rare on events.item_key = rare.item_key and events.origin != 'test'
        anti join {{ ref('filtered_out') }} as short on events.session_key = short.session_key and events.origin = 'log'
    {% endif %}
    where events.item_key is not null
)

select
    session_key,
    cast(row_number() over in_order as integer) as item_number,
    event_order,
    row_id,
    origin,
    session_id,
    user_id,
    if(user_id is null, null, {{ surrogate_key(['user_id']) }}) as user_key,
    coalesce(step, cast(event_order as varchar)) as step,
    event_time,
    action,
    item_key,
    reference as item_id,
    is_past_cap,
    {{ add_microseconds('event_time', lag_us) }} as history_until,
    {{ add_microseconds('first_value(event_time) over in_order', lag_us) }} as history_at_start
from events
window in_order as (partition by session_key order by event_order)
