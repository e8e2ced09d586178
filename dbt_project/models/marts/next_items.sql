-- One row per session prefix, with its target. Each number added here is a feature of the whole case.
with prefixes as (select * from {{ ref('int_prefix_splits') }})

select
    next_item_key,
    session_key,
    session_id,
    user_id,
    step,
    row_id,
    event_time as as_of,
    split,
    item_id,
    action,
    target_item_id,
    target_action,
    target_at,
    is_repeat,
    {% if has_role('time') %}
        last_gap_seconds,
    {% endif %}
    {% for action, name in step_actions(['click', 'item']).items() %}
        action = {{ literal(action) }} as is_after_{{ name }},
    {% endfor %}
    item_number as prefix_length,
    returns_so_far
from prefixes
