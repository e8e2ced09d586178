{# The mapping in dbt_project.yml, as SQL. Staging reads the raw table under the alias `log`. #}

{% macro has_role(role) %}
    {{ return(var('columns').get(role) is not none) }}
{% endmacro %}


{% macro raw_text(column) -%}
    {%- if column is none -%}
        cast(null as varchar)
    {%- else -%}
        trim(log.{{ identifier(column) }})
    {%- endif -%}
{%- endmacro %}


{# A list's text is long, and split_list trims its parts anyway. #}
{% macro role_text(role) -%}
    {%- set column = var('columns').get(role) -%}
    {%- if column is none -%}
        {{ raw_text(none) }}
    {%- elif role in ['shown', 'prices'] -%}
        if(strlen(log.{{ identifier(column) }}) > 20, log.{{ identifier(column) }}, {{ unless_missing(raw_text(column)) }})
    {%- else -%}
        {{ unless_missing(raw_text(column)) }}
    {%- endif -%}
{%- endmacro %}


{% macro unless_missing(text) -%}
    if({{ is_one_of(text, var('missing_values')) }}, null, {{ text }})
{%- endmacro %}


{# Never null. DuckDB turns a long `in` or list_contains into a join, which runs even if nothing reads it. #}
{% macro is_one_of(text, values) -%}
    {%- if values -%}
        (list_position({{ literal(values | map('string') | list) }}, {{ text }}) is not null)
    {%- else -%}
        false
    {%- endif -%}
{%- endmacro %}


{# One text value as the type that its entry in `context`, `slot_values` or `item_attributes` names. #}
{% macro typed(text, entry) -%}
    {%- set type = entry.type -%}
    {%- if type == 'number' -%}
        {{ parse_number(text) }}
    {%- elif type == 'list' -%}
        {{ split_list(text, entry.get('separator')) }}
    {%- elif type == 'category' -%}
        nullif(nfc_normalize({{ text }}), '')
    {%- else -%}
        {{ exceptions.raise_compiler_error('Unknown column type ' ~ type ~ '. Use category, number or list.') }}
    {%- endif -%}
{%- endmacro %}


{# The names in a mapping, each followed by a comma, for a select list. #}
{% macro names_in(setting, table_alias=none) -%}
    {%- for name in var(setting) %}{{ table_alias ~ '.' if table_alias }}{{ identifier(name) }}, {% endfor -%}
{%- endmacro %}


{% macro actions_of_kind(kinds) %}
    {% set actions = [] %}
    {% for action, kind in var('actions').items() if kind in kinds %}
        {% do actions.append(action | string | lower) %}
    {% endfor %}
    {{ return(actions) }}
{% endmacro %}


{# {action: the name that it has in a column}, for the actions that steps can have. #}
{% macro step_actions(kinds=['click', 'item', 'other', 'filter', 'sort']) %}
    {% set merged = actions_of_kind(['sort']) if actions_of_kind(['filter']) else [] %}
    {% set names = {} %}
    {% for action in actions_of_kind(kinds) if action not in merged %}
        {% set name = modules.re.sub('[^a-z0-9]+', '_', action).strip('_') %}
        {% do names.update({action: name if name and name not in names.values() else name ~ '_' ~ loop.index}) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{# Whether a group of features that costs a join to history is wanted, and the log has what it needs. #}
{% macro has_group(name) %}
    {{ return(name in var('history_feature_groups') and has_role({'trends': 'time', 'user': 'user'}[name])) }}
{% endmacro %}


{% macro choice(setting, allowed) %}
    {% if var(setting) not in allowed %}
        {{ exceptions.raise_compiler_error(
            setting ~ ' is ' ~ var(setting) ~ ' in dbt_project.yml. Use one of: ' ~ allowed | join(', ')) }}
    {% endif %}
    {{ return(var(setting)) }}
{% endmacro %}


{% macro amount(setting, below=none) %}
    {% set value = var(setting) %}
    {% if value is not number or value < 0 or (below is not none and value >= below) %}
        {{ exceptions.raise_compiler_error(
            setting ~ ' is ' ~ value ~ ' in dbt_project.yml. Use a number from 0' ~ (' and below ' ~ below if below else '') ~ '.') }}
    {% endif %}
    {{ return(value) }}
{% endmacro %}


{% macro layout() %}
    {{ return(choice('layout', ['click_rows', 'list_rows', 'slot_rows', 'separate_events', 'no_lists'])) }}
{% endmacro %}


{# A log with shown lists is mostly for re-ranking, so there the next-item models wait until they are read. #}
{% macro next_item_storage() %}
    {{ return('stored' if layout() == 'no_lists' else 'view') }}
{% endmacro %}


{# A raw row's own columns. #}
{% macro row_as_json(table) -%}
    {{ adapter.dispatch('row_as_json')(table, '_file, _row_hash, _fault, _origin') }}
{%- endmacro %}


{# Where other rows stand in for the log, `rowid` is a real column. #}
{% macro duckdb__row_as_json(table, others) -%}
    cast(json_merge_patch(to_json(struct_pack(*columns({{ table }}.* exclude ({{ others }})))), '{"rowid": null}') as varchar)
{%- endmacro %}
