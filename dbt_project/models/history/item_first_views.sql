-- When each item was first shown.
select
    item_key,
    min(known_at) as known_at
from {{ ref('item_view_history') }}
group by item_key
