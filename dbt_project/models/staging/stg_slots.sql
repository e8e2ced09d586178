-- One row per slot of each shown list.
select
    list_key,
    session_key,
    event_order,
    list_number,
    history_until,
    list_id,
    {% for name in var('slot_values') %}
        unnest({{ identifier(name) }}) as {{ identifier(name) }},
    {% endfor %}
    cast(generate_subscripts(item_keys, 1) as smallint) as position,
    unnest(item_keys) as item_key,
    unnest(prices) as price
from {{ ref('stg_lists') }}
