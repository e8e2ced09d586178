-- One row per case that has steps: what the latest of them were.
with steps as (select * from {{ ref('int_case_steps') }})

select
    subsession_key,
    arg_max(action, step_number) as last_action,
    arg_max(action, step_number, 2)[2] as action_before_last,
    arg_max(frequency, step_number) as last_frequency,
    arg_max(gap_us, step_number) / 1e6 as last_gap_seconds,
    arg_max({{ seconds_between('first_time', 'last_time') }}, step_number) as last_action_seconds,
    max(step_number) - max(step_number) filter (where item_key is not null) as steps_since_item,
    max(last_time) filter (where step_number = last_click_step) as last_click_time,
    count(distinct item_key) as items_touched
from steps
group by subsession_key
