-- Each item's running count of views. Rows with the same time have the same count.

with increments as (
    select
        unnest(item_keys) as item_key,
        known_at,
        1 as views
    from {{ ref('list_history') }}
)

{{ running_totals(['item_key'], {'views': 'integer'}) }}
