-- Each item's running count of views. Rows with the same time have the same count.

with views as (
    select
        known_at,
        unnest(item_keys) as item_key
    from {{ ref('list_history') }}
)

select
    item_key,
    known_at,
    cast(count(*) over (partition by item_key order by known_at) as integer) as views
from views
