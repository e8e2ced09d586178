-- One row per slot of each clicked list. Each column added here is a feature of a candidate.
with cases as (select * from {{ ref('int_cases') }}),

clicked_slots as (
    select distinct
        list_key,
        clicked_position as position
    from cases
),

candidates as (
    select
        counters.*,
        cases.subsession_key,
        cases.history_until,
        items.item_id,
        counters.position = cases.clicked_position as is_clicked,
        clicked_slots.position is not null and counters.position != cases.clicked_position as is_other_click
    from {{ ref('int_slot_counters') }} as counters
    inner join cases on counters.list_key = cases.list_key
    left join {{ ref('stg_listed_items') }} as items on counters.item_key = items.item_key
    left join clicked_slots on counters.list_key = clicked_slots.list_key and counters.position = clicked_slots.position
),

attributes as (select * from {{ ref('item_attributes') }})

select
    candidates.subsession_key,
    candidates.item_key,
    candidates.is_clicked,
    candidates.is_other_click,
    candidates.item_id,
    candidates.position,
    candidates.price,
    {{ names_in('slot_values', 'candidates') }}
    {{ names_in('item_attributes', 'attributes') }}
    {% if has_role('time') %}
        candidates.local_dwell_seconds,
        candidates.global_dwell_seconds,
    {% endif %}
    candidates.local_views,
    candidates.local_clicks,
    candidates.local_interactions,
    candidates.global_views,
    candidates.global_clicks,
    candidates.global_interactions
from candidates
{% if var('item_columns').get('valid_from') %}
    {{ join_history('candidates', 'attributes', ['item_key']) }}
{% else %}
    left join attributes on candidates.item_key = attributes.item_key
{% endif %}
