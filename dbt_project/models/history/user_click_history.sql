-- Each user's running count of clicks on each item.
with increments as (
    select
        user_key,
        {{ surrogate_key(['clicked_item_id']) }} as item_key,
        clicked_at as known_at,
        1 as clicks
    from {{ ref('int_cases') }}
    where {{ feeds_history() }} and user_key is not null and clicked_item_id is not null
)

{{ running_totals(['user_key', 'item_key'], {'clicks': 'integer'}) }}
