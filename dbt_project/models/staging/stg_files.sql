-- One row per file of the log, so that an update need not read the earlier ones to know the totals.
{{ config(materialized='stored', meta={'update': 'files'}) }}

select
    origin,
    file_name,
    min(if(read_fault is null, row_id, null)) as first_row_id,
    count(*) as rows_in,
    count(nullif(is_click, false)) as clicks,
    max(greatest(strlen(session_id), strlen(user_id), if(shown is null, strlen(reference), 0))) as longest_id
from {{ ref('stg_rows') }}
group by origin, file_name
