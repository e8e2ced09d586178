-- One row per case and each of the latest steps before its list. A view, so that a step is stored once
-- and not once per later click.
with wanted as (
    select
        subsession_key,
        session_key,
        total_steps,
        unnest(range(greatest(1, total_steps - {{ amount('steps_per_case') }} + 1), total_steps + 1)) as step_number
    from {{ ref('int_cases') }}
),

steps as (select * from {{ ref('int_steps') }})

select
    wanted.subsession_key,
    steps.*,
    wanted.total_steps - steps.step_number as steps_ago,
    if(steps.item_key is null, null, steps.reference) as item_id
from wanted
inner join steps on wanted.session_key = steps.session_key and wanted.step_number = steps.step_number
