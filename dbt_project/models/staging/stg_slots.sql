-- One row per slot of each shown list.
{% set lists = {'item_key': 'item_keys', 'price': 'prices'} %}
{% for name in var('slot_values') %}
    {% do lists.update({identifier(name): identifier(name)}) %}
{% endfor %}

select
    list_key,
    session_key,
    event_order,
    list_number,
    history_until,
    list_id,
    {{ unnest_together(lists, 'position') }}
from {{ ref('stg_lists') }}
