select
    event_order,
    action,
    count(*) as events,
    round(count(*) / sum(count(*)) over (partition by event_order), 4) as share_of_step
from {{ ref('stg_events') }}
where event_order <= 25
group by event_order, action
order by event_order, action
