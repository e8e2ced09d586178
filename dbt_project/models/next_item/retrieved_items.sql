-- The pairs of case and item to describe. Empty here: sessrec puts what a model retrieved in its place.
select
    next_item_key,
    item_id
from {{ ref('int_prefixes') }}
where false
