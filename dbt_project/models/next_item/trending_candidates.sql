-- For each prefix, the items that were most popular just before its session, new ones included.
with prefixes as (select * from {{ ref('int_prefix_splits') }}),

trending as (select * from {{ ref('trending_items') }})

select
    prefixes.next_item_key,
    trending.item_ids
from prefixes
{{ join_history('prefixes', 'trending', [], 'prefixes.history_at_start') }}
