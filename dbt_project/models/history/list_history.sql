-- The shown lists that other sessions may learn from.
{{ config(meta={'update': 'sessions'}) }}

select
    list_key,
    session_key,
    user_key,
    known_at,
    item_keys
from {{ ref('stg_lists') }}
where {{ feeds_history() }}
