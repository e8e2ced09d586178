select
    local_interactions + local_clicks > 0 as was_touched,
    count(*) as slots,
    count_if(is_clicked) as clicks,
    round(count_if(is_clicked) / count(*), 4) as click_rate
from {{ ref('int_candidates') }}
where is_clicked is not null
group by was_touched
order by was_touched
