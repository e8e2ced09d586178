select
    clicked_position,
    count(*) as clicks,
    round(avg(total_steps), 1) as mean_steps_before,
    {{ share_and_bar() }}
from {{ ref('int_cases') }}
where clicked_position is not null
group by clicked_position
order by clicked_position
