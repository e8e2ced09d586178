-- One row per click on a shown list. Each column added here is a feature of the whole case.
with cases as (select * from {{ ref('int_cases') }}),

splits as (select * from {{ ref('int_splits') }})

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
    {% endif %}
    {% for name in var('context') if name != 'filters' %}
        cases.{{ identifier(name) }},
    {% endfor %}
    cases.filters,
    cases.list_length
from cases
inner join splits on cases.subsession_key = splits.subsession_key
