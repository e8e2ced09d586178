-- Rows in = rows used + rows rejected, and no row is both.
with accounted as (
    select row_id from {{ ref('rejected_rows') }}
    union all
    select used.row_id from (
        select row_id from {{ ref('stg_events') }}
        {% if layout() == 'slot_rows' %}
            union
            select slots.row_id from {{ ref('stg_rows') }} as slots
            anti join {{ ref('rejected_rows') }} as rejected on slots.row_id = rejected.row_id
            where slots.is_slot
        {% endif %}
    ) as used
    group by used.row_id
)

select log_rows.row_id
from {{ ref('stg_rows') }} as log_rows
left join accounted on log_rows.row_id = accounted.row_id
group by log_rows.row_id
having count(accounted.row_id) != 1
