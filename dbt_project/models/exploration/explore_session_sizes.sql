with sessions as (
    select count(*) filter (where is_click or has_list or not repeats_previous) as steps
    from {{ ref('stg_events') }}
    group by session_key
)

select
    steps,
    count(*) as sessions,
    {{ share_and_bar() }}
from sessions
group by steps
order by steps
