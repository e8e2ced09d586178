-- One row per case and item that its latest steps touched: how, and how lately.
with steps as (
    select * from {{ ref('int_case_steps') }}
    where item_key is not null
)

select
    subsession_key,
    item_key,
    {% for action, name in step_actions(['click', 'item']).items() %}
        cast(sum(frequency) filter (where action = {{ literal(action) }}) as integer) as touches_by_{{ name }},
    {% endfor %}
    max(step_number) as last_step,
    min(step_number) as first_step,
    max(step_number) filter (where step_number = last_click_step) as click_step,
    max(last_time) as last_time,
    arg_max(action, step_number) as last_touch_action,
    cast(arg_max(frequency, step_number) as integer) as last_touch_frequency,
    cast(row_number() over (partition by subsession_key order by max(step_number) desc) as integer) as touch_rank
from steps
group by subsession_key, item_key
