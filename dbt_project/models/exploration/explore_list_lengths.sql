select
    list_length,
    count(*) as lists,
    {{ share_and_bar() }}
from {{ ref('stg_lists') }}
group by list_length
order by list_length
