-- One row per case that has steps: what the latest of them were.
with steps as (select * from {{ ref('int_case_steps') }})

select
    subsession_key,
    max(action) filter (where steps_ago = 0) as last_action,
    max(action) filter (where steps_ago = 1) as action_before_last,
    max(frequency) filter (where steps_ago = 0) as last_frequency,
    max(gap_us) filter (where steps_ago = 0) / 1e6 as last_gap_seconds,
    max({{ seconds_between('first_time', 'last_time') }}) filter (where steps_ago = 0) as last_action_seconds,
    min(steps_ago) filter (where item_key is not null) as steps_since_item,
    max(last_time) filter (where step_number = last_click_step) as last_click_time
from steps
group by subsession_key
