with active as (select unnest(filters) as filter_name from {{ ref('int_cases') }})

select
    filter_name,
    count(*) as cases,
    {{ share_and_bar() }}
from active
group by filter_name
order by cases desc, filter_name asc
