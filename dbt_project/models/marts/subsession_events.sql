-- One row per grouped step before each click. Each column added here is a feature of a step.
with steps as (select * from {{ ref('int_case_steps') }})

select
    subsession_key,
    step_number,
    item_key,
    reference,
    first_time,
    last_time,
    action,
    item_id,
    {% if has_role('time') %}
        session_us / 1e6 as session_seconds,
        {{ seconds_between('first_time', 'last_time') }} as action_seconds,
        -- An undefined delta is zero, with a flag to tell it from a real zero.
        {% for name in ['gap', 'dwell'] + step_actions().values() | list %}
            {% set delta = 'since_' ~ name if loop.index > 2 else name %}
            coalesce({{ delta }}_us, 0) / 1e6 as {{ delta }}_seconds,
            {{ delta }}_us is not null as has_{{ delta }},
        {% endfor %}
    {% endif %}
    frequency
from steps
