-- One row per click on a shown list. Each column added here is a feature of the whole case.
with cases as (select * from {{ ref('int_cases') }}),

splits as (select * from {{ ref('int_splits') }}),

recency as (select * from {{ ref('rel_case_recency') }}),

earlier as (select * from {{ ref('rel_earlier_lists') }})

select
    cases.subsession_key,
    cases.list_key,
    cases.session_key,
    cases.session_id,
    cases.user_id,
    cases.step,
    cases.row_id,
    cases.as_of,
    splits.split,
    cases.clicked_at,
    cases.clicked_item_id,
    cases.clicked_position,
    cases.earlier_clicks,
    cases.steps_since_click,
    cases.total_steps,
    {% if has_role('time') %}
        cases.session_seconds,
        recency.last_gap_seconds,
        recency.last_action_seconds,
        {{ seconds_between('recency.last_click_time', 'cases.as_of') }} as seconds_since_click,
    {% endif %}
    {% for name in var('context') if name != 'filters' %}
        cases.{{ identifier(name) }},
    {% endfor %}
    cases.filters,
    recency.last_action,
    recency.action_before_last,
    recency.last_frequency,
    recency.steps_since_item,
    earlier.list_overlap,
    earlier.mean_clicked_position,
    earlier.previous_clicked_position,
    earlier.clicked_price_level,
    cases.list_length
from cases
inner join splits on cases.subsession_key = splits.subsession_key
left join recency on cases.subsession_key = recency.subsession_key
left join earlier on cases.list_key = earlier.list_key
