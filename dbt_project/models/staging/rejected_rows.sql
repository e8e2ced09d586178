-- Rows of the log that no table uses. Each test reads one row, or an earlier copy of it: never the future.
{{ config(materialized='stored', meta={'update': 'rows'}) }}

with faults as (
    select
        row_id,
        case
            when read_fault is not null then 'unreadable line'
            when {{ 'session_id' if has_role('session') else 'user_id' }} is null then 'no session'
            {% if has_role('time') %}
                when event_time is null then 'unreadable time'
            {% endif %}
            when step is not null and step_order is null then 'unreadable step'
            when shown is not null and shown_ids is null then 'unreadable list'
            {% if layout() == 'slot_rows' %}
                when clicked_text is not null and is_clicked_slot is null then 'unreadable clicked flag'
                when position_text is not null and slot_order is null then 'unreadable position'
                when is_slot and reference is null then 'no item'
                when is_slot and list_id is null then 'no list id'
            {% else %}
                {% for name in ['prices'] + var('slot_values') | list %}
                    when
                        len({{ split_list(identifier(name), keep_empty=true) }}) != len(shown_ids)
                        and len({{ split_list(identifier(name)) }}) != len(shown_ids)
                        then 'values do not match the list'
                {% endfor %}
            {% endif %}
            {% if not has_role('action') %}
                when reference is null and shown is null then 'no item'
            {% endif %}
            when {{ is_one_of('reference', var('undefined_references')) }} then 'undefined reference'
            when is_click and not list_contains(shown_ids, reference) then 'clicked item not in its list'
            {% if layout() == 'click_rows' %}
                when is_click and shown is null then 'click with no list'
            {% endif %}
        end as reason
    from {{ ref('stg_rows') }}
),

repeated as (
    select row_hash from {{ ref('stg_rows') }}
    -- With neither time nor step, a row's place is its step, so no two rows are alike.
    where {{ has_role('time') or has_role('step') }}
    group by row_hash
    having count(*) > 1
),

reasons as (
    select * from faults
    where reason is not null
    union all
    select
        copies.row_id,
        'duplicate' as reason
    from {{ ref('stg_rows') }} as copies
    semi join repeated on copies.row_hash = repeated.row_hash
    qualify row_number() over (partition by copies.origin, copies.row_hash order by copies.row_id) > 1
),

one_reason as (
    select
        row_id,
        coalesce(min(nullif(reason, 'duplicate')), 'duplicate') as reason
    from reasons
    group by row_id
)

select
    one_reason.row_id,
    log._file as file_name,
    one_reason.reason,
    one_reason.row_id - files.first_row_id + 1 as row_in_file,
    one_reason.reason not in ('duplicate', 'undefined reference', 'clicked item not in its list') as is_malformed,
    coalesce(log._fault, {{ row_as_json('log') }}) as content
from one_reason
inner join {{ ref('raw_events') }} as log on one_reason.row_id = log.rowid
left join {{ ref('stg_files') }} as files on log._origin = files.origin and log._file = files.file_name
