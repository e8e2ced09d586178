-- Stops the build, and `predict`, when what is left of the log would mislead or is past a limit.
{{ config(materialized='stored', meta={'update': 'whole'}) }}

with log_rows as (
    select
        cast(coalesce(sum(rows_in), 0) as bigint) as rows_in,
        cast(sum(clicks) as bigint) as clicks,
        max(longest_id) as longest_id
    from {{ ref('stg_files') }}
),

rejected as (
    select
        count(*) as rows_rejected,
        count(*) filter (where is_malformed) as malformed,
        count(*) filter (where reason = 'clicked item not in its list') as stray_clicks,
        mode(reason) filter (where is_malformed) as usual_fault,
        arg_min(file_name || ', ' || reason || ': ' || left(content, 300), (not is_malformed, row_id)) as example
    from {{ ref('rejected_rows') }}
)

select
    log_rows.rows_in,
    rejected.rows_rejected,
    case
        when log_rows.rows_in = 0 then error('The log is empty: it has no rows below its header.')
        when log_rows.longest_id > 10000
            then error('An id has ' || log_rows.longest_id || ' bytes, past the limit of 10000. Check the columns.')
        -- Three bad rows never stop a build, however small the log.
        when
            rejected.rows_rejected = log_rows.rows_in
            or rejected.malformed > greatest(3, {{ amount('max_malformed_share') }} * log_rows.rows_in)
            then error(concat(
                rejected.rows_rejected, ' of ', log_rows.rows_in, ' rows cannot be used, and ', rejected.malformed,
                ' are malformed (mostly: ' || rejected.usual_fault || '), which is past max_malformed_share',
                '. Mend the rows or the mapping. The first is in ', rejected.example
            ))
        when rejected.stray_clicks > greatest(10, log_rows.clicks / 4)
            then error(concat(
                rejected.stray_clicks, ' of ', log_rows.clicks, ' clicked items are not in their list. ',
                'Check list_separator, and that both columns spell ids alike. The first is in ', rejected.example
            ))
        else true
    end as is_usable
from log_rows
cross join rejected
