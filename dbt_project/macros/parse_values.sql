{# Text to lists and numbers. The common spelling comes first, and the rest run only where it fails. #}

{# In a list of ids an empty part is nothing. In a list of values it holds a slot's place: keep_empty. #}
{% macro split_list(text, separator=none, keep_empty=false) -%}
    {%- set separator = literal(separator or var('list_separator')) -%}
    {%- set bracketed = adapter.dispatch('bracketed_list') -%}
    {%- set parts = 'list_transform(string_split(trim(' ~ text ~ '), ' ~ separator ~ '), lambda part: trim(part))' -%}
    case
        when starts_with({{ text }}, '[') then {{ bracketed(text) }}
        when {{ text }} != '' and not contains({{ text }}, ' ') and not ends_with({{ text }}, {{ separator }})
            then string_split({{ text }}, {{ separator }})
        when starts_with(trim({{ text }}), '[') then {{ bracketed('trim(' ~ text ~ ')') }}
        when {{ text }} != '' then {{ parts if keep_empty else 'list_filter(' ~ parts ~ ", lambda part: part != '')" }}
    end
{%- endmacro %}


{% macro duckdb__bracketed_list(text) -%}
    try_cast({{ text }} as varchar[])
{%- endmacro %}


{# 1234.5, 1234,5, 1.234,5 and $1,234.50 all read alike. 1,234 needs the decimal_mark setting. #}
{% macro parse_number(text) -%}
    {%- set mark = choice('decimal_mark', [none, '.', ',']) -%}
    {%- set digits = "regexp_replace(" ~ text ~ ", '[\\p{Sc}\\p{Z}'']|^[A-Z]{3}|[A-Z]{3}$', '', 'g')" -%}
    {%- set with_point = "try_cast(replace(" ~ digits ~ ", ',', '') as double)" -%}
    {%- set with_comma = "try_cast(replace(replace(" ~ digits ~ ", '.', ''), ',', '.') as double)" -%}
    coalesce(
        {%- if mark == ',' %}
        case when regexp_full_match({{ digits }}, '-?[1-9]\d{0,2}(\.\d{3})+') then {{ with_comma }} end,
        {%- endif %}
        try_cast({{ text }} as double),
        case
            when regexp_full_match({{ digits }}, '-?[1-9]\d{0,2},\d{3}') then
                {%- if mark is none %} error(
                    'The number ' || {{ text }} || ' can be read in two ways. '
                    || 'Set decimal_mark to "," or "." in dbt_project.yml, or with: sessrec init --set'
                )
                {%- else %} {{ with_comma if mark == ',' else with_point }}{% endif %}
            when regexp_full_match({{ digits }}, '[^,]*,\d+|-?\d+(\.\d{3}){2,}') then {{ with_comma }}
            else {{ with_point }}
        end
    )
{%- endmacro %}


{# In a select list: one row per entry of the first list, with its `place` and the other lists' entries there. #}
{% macro unnest_together(lists, place) -%}
    {{ adapter.dispatch('unnest_together')(lists, place) }}
{%- endmacro %}


{% macro duckdb__unnest_together(lists, place) -%}
    {% for name, list in lists.items() %}unnest({{ list }}) as {{ name }}, {% endfor -%}
    cast(generate_subscripts({{ lists.values() | first }}, 1) as smallint) as {{ place }}
{%- endmacro %}
