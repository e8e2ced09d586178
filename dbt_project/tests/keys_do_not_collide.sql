-- A key that two different ids share would mix their counters.
with ids as (
    select distinct
        'session' as kind,
        session_key as hashed,
        session_id as id
    from {{ ref('stg_events') }}
    union
    select
        'item' as kind,
        item_key as hashed,
        reference as id
    from {{ ref('stg_events') }}
    where item_key is not null
    union
    select
        'item' as kind,
        item_key as hashed,
        item_id as id
    from {{ ref('stg_listed_items') }}
)

select
    kind,
    hashed
from ids
group by kind, hashed
having count(*) > 1
