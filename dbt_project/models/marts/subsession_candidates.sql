-- One row per slot of each clicked list. Each column added here is a feature of a candidate.
with candidates as (select * from {{ ref('rel_candidates') }}),

attributes as ({{ of_listed_items(ref('item_attributes')) }})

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
        candidates.seconds_since_touch,
    {% endif %}
    candidates.slots_below,
    candidates.last_item_position,
    candidates.offset_from_last,
    candidates.offset_from_second_last,
    candidates.offset_from_latest_listed,
    candidates.offset_from_last_click,
    candidates.offset_from_lowest_touched,
    candidates.offset_from_touched_above,
    candidates.price_to_cheapest_above,
    candidates.price_to_mean_above,
    candidates.previous_position,
    candidates.previous_offset_from_click,
    candidates.slots_moved,
    candidates.touch_rank,
    candidates.steps_since_touch,
    candidates.steps_since_first_touch,
    candidates.last_touch_action,
    candidates.last_touch_frequency,
    candidates.touched_in_list,
    candidates.local_views_to_list,
    candidates.price_rank,
    candidates.price_to_median,
    candidates.price_to_touched,
    candidates.price_to_last_touched,
    candidates.price_to_clicked,
    candidates.price_to_last_clicked,
    candidates.click_rate,
    candidates.click_rate_to_list,
    candidates.global_views_to_list,
    {% for name in step_actions(['click', 'item']).values() %}
        candidates.touches_by_{{ name }},
    {% endfor %}
    {% if has_group('trends') %}
        candidates.views_last_hour,
        candidates.clicks_last_hour,
        candidates.click_rate_last_hour,
        candidates.click_rate_last_hour_to_list,
        candidates.item_age_seconds,
        candidates.item_age_rank,
    {% endif %}
    {% if has_group('user') %}
        candidates.user_views,
        candidates.user_clicks,
        {% if has_role('time') %}
            candidates.seconds_since_user_view,
        {% endif %}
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
