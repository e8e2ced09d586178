with users as (
    select count(distinct session_key) as sessions
    from {{ ref('stg_lists') }}
    where user_id is not null
    group by user_id
)

select
    sessions,
    count(*) as users,
    {{ share_and_bar() }}
from users
group by sessions
order by sessions
