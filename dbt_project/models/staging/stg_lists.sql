-- One row per shown list, with the moment that its features stand at.
{{ config(materialized='stored', meta={'update': 'rows', 'time': 'known_at'}) }}

with events as (
    select
        *,
        -- A list that is logged with its click was shown at some time before it. The click's own time
        -- would tell how long the user took to choose.
        if(is_click, coalesce(previous_time, event_time), event_time) as as_of
    from {{ ref('stg_events') }}
    where has_list
),

lists as (
    select
        events.*,
        contents.* exclude (row_id)
    from {{ ref('stg_list_rows') }} as contents
    inner join events on contents.row_id = events.row_id
)

select
    {{ surrogate_key(['session_key', 'event_order']) }} as list_key,
    session_key,
    event_order,
    lists_so_far as list_number,
    row_id,
    origin,
    session_id,
    user_id,
    if(user_id is null, null, {{ surrogate_key(['user_id']) }}) as user_key,
    step,
    list_id,
    is_past_cap,
    as_of,
    event_time as known_at,
    {{ add_microseconds('as_of', -1000000 * amount('history_lag_seconds') if has_role('time') else 0) }}
        as history_until,
    is_click as has_own_click,
    if(is_click, reference, null) as own_clicked_id,
    {{ names_in('context') }}
    {{ names_in('slot_values') }}
    prices,
    list_transform(item_ids, lambda item_id: {{ surrogate_key(['item_id']) }}) as item_keys,
    case
        when len(item_ids) > 1000
            then error(
                'Session ' || session_id || ' has a list of ' || len(item_ids) || ' items, past the limit of 1000. '
                || 'Log each page of results as a list of its own.'
            )
        else len(item_ids)
    end as list_length
from lists
