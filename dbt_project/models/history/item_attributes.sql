-- What is known of each item, and from when. Undated attributes hold from the beginning of time.
{% set valid_from = var('item_columns').get('valid_from') %}

with named as (
    select
        log.rowid as row_id,
        {% for name, entry in var('item_attributes').items() %}
            {{ typed(raw_text(entry.column), entry) }} as {{ identifier(name) }},
        {% endfor %}
        {{ unless_missing(raw_text(valid_from)) }} as time_text,
        case
            when log._fault is not null then error(log._file || ' cannot be read. Mend ' || log._fault)
            else {{ unless_missing(raw_text(var('item_columns').get('item'))) }}
        end as item_id
    from {{ ref('raw_items') }} as log
),

dated as (
    select
        *,
        case
            when time_text is null then timestamp '0001-01-01'
            else coalesce(
                {{ parse_time('time_text') }},
                error('Item ' || item_id || ' is valid from ' || time_text || ', which is not a time. Mend it.')
            )
        end as known_at
    from named
    where item_id is not null
)

select
    {{ surrogate_key(['item_id']) }} as item_key,
    {{ names_in('item_attributes') }}
    item_id,
    row_id,
    known_at
from dated
qualify row_number() over (partition by item_id, known_at order by row_id desc) = 1
