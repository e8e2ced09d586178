select
    action,
    count(*) as events,
    count(*) filter (where is_click or has_list or not repeats_previous) as steps,
    {{ share_and_bar() }}
from {{ ref('stg_events') }}
group by action
order by events desc, action asc
