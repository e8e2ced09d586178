with ranked as (
    select
        is_clicked,
        dense_rank() over (partition by subsession_key order by price) as price_rank
    from {{ ref('int_candidates') }}
    where price is not null
)

select
    price_rank,
    count(*) as clicks,
    {{ share_and_bar() }}
from ranked
where is_clicked
group by price_rank
order by price_rank
