-- One row per grouped step before each click, the latest ones only. Each column added here is a feature
-- of a step. A view, so that a step is stored once and not once per later click.
with wanted as (
    select
        subsession_key,
        session_key,
        unnest(range(greatest(1, total_steps - {{ amount('steps_per_case') }} + 1), total_steps + 1)) as step_number
    from {{ ref('int_cases') }}
),

steps as (select * from {{ ref('int_steps') }})

select
    wanted.subsession_key,
    steps.step_number,
    steps.item_key,
    steps.reference,
    steps.first_time,
    steps.last_time,
    steps.action,
    if(steps.item_key is null, null, steps.reference) as item_id,
    {% if has_role('time') %}
        steps.session_us / 1e6 as session_seconds,
        {{ seconds_between('steps.first_time', 'steps.last_time') }} as action_seconds,
        -- An undefined delta is zero, with a flag to tell it from a real zero.
        {% for delta in ['gap', 'dwell'] + step_actions().values() | map('replace', '', 'since_', 1) | list %}
            coalesce(steps.{{ delta }}_us, 0) / 1e6 as {{ delta }}_seconds,
            steps.{{ delta }}_us is not null as has_{{ delta }},
        {% endfor %}
    {% endif %}
    steps.frequency
from wanted
inner join steps on wanted.session_key = steps.session_key and wanted.step_number = steps.step_number
