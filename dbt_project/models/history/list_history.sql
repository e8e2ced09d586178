-- The shown lists that other sessions may learn from.
select
    list_key,
    session_key,
    user_key,
    known_at,
    item_keys
from {{ ref('stg_lists') }}
where origin = 'log' and not is_past_cap
