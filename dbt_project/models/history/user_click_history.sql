-- Each user's running count of clicks on each item.
with clicks as (
    select
        user_key,
        {{ surrogate_key(['clicked_item_id']) }} as item_key,
        clicked_at as known_at
    from {{ ref('int_cases') }}
    where {{ feeds_history() }} and user_key is not null and clicked_item_id is not null
)

select
    *,
    cast(count(*) over (partition by user_key, item_key order by known_at) as integer) as clicks
from clicks
