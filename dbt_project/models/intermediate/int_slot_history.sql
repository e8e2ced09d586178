-- One row per slot of each clicked list, with its item's totals in the history as the list was shown.
-- depends_on: {{ ref('stg_clicks') }}
{{ config(materialized='stored', meta={'update': 'sessions'}) }}

with slots as (
    select slots.* from {{ ref('stg_slots') }} as slots
    {% if layout() != 'click_rows' %}
        semi join {{ ref('stg_clicks') }} as clicks on slots.list_key = clicks.list_key
    {% endif %}
),

view_history as ({{ of_listed_items(ref('item_view_history')) }}),

touch_history as ({{ of_listed_items(ref('item_touch_history')) }})

select
    slots.list_key,
    slots.position,
    slots.item_key,
    slots.price,
    {{ names_in('slot_values', 'slots') }}
    coalesce(view_history.views, 0) as views,
    coalesce(touch_history.clicks, 0) as clicks,
    coalesce(touch_history.interactions, 0) as interactions,
    coalesce(touch_history.dwell_us, 0) as dwell_us
from slots
{{ join_history('slots', 'view_history', ['item_key']) }}
{{ join_history('slots', 'touch_history', ['item_key']) }}
