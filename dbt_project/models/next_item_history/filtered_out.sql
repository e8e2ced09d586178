-- The sessions and items that SessNet's filters remove. They read the whole log, so they are off by default.
{{ config(materialized=next_item_storage()) }}

with sessions as (
    select
        session_key,
        item_key,
        count(*) over (partition by session_key) < {{ amount('min_session_items') }} as is_short
    from {{ ref('stg_events') }}
    where item_key is not null and origin = 'log' and {{ var('min_item_events') > 1 or var('min_session_items') > 1 }}
)

select distinct
    session_key,
    null as item_key
from sessions
where is_short
union all
select
    null as session_key,
    item_key
from sessions
group by item_key
having count(nullif(is_short, true)) < {{ amount('min_item_events') }}
