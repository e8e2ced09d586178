-- Each prefix with its split, and with the history that it may read.
-- depends_on: {{ ref('int_item_events') }}
with prefixes as (
    select
        prefixes.*,
        case
            when not prefixes.is_usable then 'unused'
            when prefixes.origin != 'log' then 'test'
            when prefixes.target_at < cutoffs.train_from then 'unused'
            when prefixes.target_at <= cutoffs.train_until then 'train'
            when prefixes.target_at <= cutoffs.validation_until then 'validation'
            {% if var('drop_test_only_targets') %}
                when prefixes.target_item_id not in (
                    select known.item_id from {{ ref('int_item_events') }} as known
                    where known.origin = 'log' and known.event_time <= cutoffs.validation_until
                ) then 'unused'
            {% endif %}
            else 'test'
        end as split,
        cutoffs.train_until
    from {{ ref('int_prefixes') }} as prefixes
    cross join {{ ref('next_item_cutoffs') }} as cutoffs
)

-- A test file's history ends where the log does. Validation stands in for it, so its history ends with train.
{% set history_end = "if(split = 'validation', train_until, null)" if var('test_logs') else 'null' %}
select
    * replace (
        least(history_until, {{ history_end }}) as history_until,
        least(history_at_start, {{ history_end }}) as history_at_start
    )
from prefixes
