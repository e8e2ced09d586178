-- Each row of the log under sessrec's names and types, whatever the log calls them.
{% set default_action = {
    'click_rows': "if(shown is null, 'view', 'click')",
    'separate_events': "if(shown is null, 'click', 'list')",
    'no_lists': "'view'",
}.get(layout(), "'list'") %}
{% set list_columns = var('columns').get('list') %}

with named as (
    select
        log.rowid as row_id,
        log._origin as origin,
        log._file as file_name,
        log._row_hash as row_hash,
        log._fault as read_fault,
        {% for name, entry in var('context').items() %}
            {{ typed(raw_text(entry.column), entry) }} as {{ identifier(name) }},
        {% endfor %}
        {% for name, entry in var('slot_values').items() %}
            {{ raw_text(entry.column) }} as {{ identifier(name) }},
        {% endfor %}
        {{ role_text('session') }} as session_id,
        {{ role_text('user') }} as user_id,
        {{ role_text('time') }} as time_text,
        {{ role_text('time_offset') }} as time_offset,
        {{ role_text('step') }} as step,
        lower(nfc_normalize({{ role_text('action') }})) as named_action,
        {{ role_text('item') }} as reference,
        {{ role_text('shown') }} as shown,
        {{ role_text('prices') }} as prices,
        {{ role_text('position') }} as position_text,
        lower({{ role_text('clicked') }}) as clicked_text,
        concat_ws(
            ' ', null
            {% for column in ([list_columns] if list_columns is string else list_columns or []) %}
                , {{ unless_missing(raw_text(column)) }}
            {% endfor %}
        ) as list_text
    from {{ ref('raw_events') }} as log
),

acted as (
    select
        *,
        coalesce(named_action, {{ default_action }}) as action
    from named
)

select
    * exclude (named_action, time_offset, list_text),
    {{ "cast(row_id as varchar)" if layout() == 'list_rows' else "nullif(list_text, '')" }} as list_id,
    {% if has_role('time_offset') %}
        {{ add_microseconds(parse_time('time_text'), parse_time_offset('time_offset')) }} as event_time,
    {% else %}
        {{ parse_time('time_text') }} as event_time,
    {% endif %}
    {{ parse_number('step') }} as step_order,
    {{ parse_number('position_text') }} as slot_order,
    {{ is_one_of('action', actions_of_kind(['click'])) }} as is_click,
    {{ is_one_of('action', actions_of_kind(['shown'])) }} or clicked_text is not null as is_slot,
    coalesce(try_cast(clicked_text as double) > 0, try_cast(clicked_text as boolean)) as is_clicked_slot,
    {{ split_list('shown') }} as shown_ids
from acted
