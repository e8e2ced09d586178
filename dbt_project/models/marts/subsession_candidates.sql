-- One row per slot of each clicked list. Each column added here is a feature of a candidate.
with candidates as (select * from {{ ref('int_candidates') }}),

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
