-- What each usable row that shows a list has in it, with one entry per slot in each list column.
{% set slot_values = {'prices': {'type': 'number'}} %}
{% do slot_values.update(var('slot_values')) %}
{% set in_order = 'coalesce(slot_order, 1e308), row_id' %}

with log_rows as (
    select log_rows.*
    from {{ ref('stg_rows') }} as log_rows
    anti join {{ ref('rejected_rows') }} as rejected on log_rows.row_id = rejected.row_id
    where {{ 'log_rows.is_slot' if layout() == 'slot_rows' else 'log_rows.shown is not null' }}
),

{% if layout() == 'slot_rows' %}
    gathered as (
        select
            -- The list happens at its earliest row.
            first(row_id order by event_time, coalesce(step_order, 1e308), {{ in_order }}) as row_id,
            {% for name in slot_values %}
                list({{ identifier(name) }} order by {{ in_order }}) as {{ identifier(name) }},
            {% endfor %}
            list(reference order by {{ in_order }}) as item_ids
        from log_rows
        group by origin, coalesce(session_id, user_id), list_id
    ),
{% endif %}

lists as (
    select
        log_rows.row_id,
        log_rows.user_id,
        {{ names_in('context', 'log_rows') }}
        {% for name, entry in slot_values.items() %}
            list_transform(
                {% if layout() == 'slot_rows' %}
                    gathered.{{ identifier(name) }},
                {% else %}
                    list_slice(
                        {{ split_list('log_rows.' ~ identifier(name), keep_empty=true) }}, 1, len(log_rows.shown_ids)
                    ),
                {% endif %}
                lambda slot_value: {{ typed('slot_value', entry) }}
            ) as {{ identifier(name) }},
        {% endfor %}
        {{ 'gathered.item_ids' if layout() == 'slot_rows' else 'log_rows.shown_ids' }} as item_ids
    from log_rows
    {% if layout() == 'slot_rows' %}
        inner join gathered on log_rows.row_id = gathered.row_id
    {% endif %}
)

select * from lists
