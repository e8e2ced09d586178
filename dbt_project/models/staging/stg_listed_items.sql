-- The id behind each listed item's key. Carrying the text through the sorts would double their time.
{{ config(materialized='stored', meta={'update': 'rows'}) }}

with listed as (select distinct unnest(item_ids) as item_id from {{ ref('stg_list_rows') }})

select
    {{ surrogate_key(['item_id']) }} as item_key,
    item_id
from listed
