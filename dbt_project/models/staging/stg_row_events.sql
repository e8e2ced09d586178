-- The events that the usable rows hold, in no order yet. A row is one event, except where it tells of a
-- shown list and of later clicks on it.
-- depends_on: {{ ref('stg_list_rows') }}
{% set filter_action = actions_of_kind(['filter']) | first | default(none) %}
{% set is_sort = is_one_of('action', actions_of_kind(['sort'])) %}

with used as (
    select log_rows.*
    from {{ ref('stg_rows') }} as log_rows
    anti join {{ ref('rejected_rows') }} as rejected on log_rows.row_id = rejected.row_id
    where (select row_check.is_usable from {{ ref('stg_row_check') }} as row_check)
),

events as (
    {% set kept = 'row_id, origin, session_id, user_id, event_time, step, step_order, list_id' %}
    {% if layout() in ['list_rows', 'slot_rows'] %}
        {% set is_list = 'is_slot' if layout() == 'slot_rows' else 'shown is not null' %}
        {% set clicked = 'if(is_clicked_slot, [reference], [])' if layout() == 'slot_rows' else split_list('reference') %}
        select
            {{ kept }},
            if({{ is_list }}, 'list', action) as action,
            is_click and not {{ is_list }} as is_click,
            {{ is_list }} as has_list,
            if({{ is_list }}, null, reference) as reference,
            0 as part
        from used
        {% if layout() == 'slot_rows' %}
            where not is_slot or row_id in (select lists.row_id from {{ ref('stg_list_rows') }} as lists)
        {% endif %}
        union all
        select
            {{ kept }},
            'click' as action,
            true as is_click,
            false as has_list,
            {{ unnest_together({'reference': clicked}, 'part') }}
        from used
        where {{ is_list }}
    {% else %}
        select
            {{ kept }},
            action,
            is_click,
            shown is not null as has_list,
            reference,
            0 as part
        from used
    {% endif %}
)

select
    row_id,
    part,
    origin,
    session_id,
    user_id,
    event_time,
    step,
    step_order,
    list_id,
    has_list,
    is_click,
    reference,
    -- The thesis counts a change of sort order as a filter selection.
    if({{ is_sort }}, coalesce({{ literal(filter_action) }}, action), action) as action,
    {{ is_sort }} as is_sort,
    reference is not null and not {{ is_one_of('action', actions_of_kind(['other', 'filter', 'sort'])) }} as is_on_item
from events
