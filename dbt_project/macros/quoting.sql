{# Text from a user's log or settings enters SQL only through these two macros. #}

{% macro identifier(name) -%}
    "{{ name | replace('"', '""') }}"
{%- endmacro %}


{% macro literal(value) -%}
    {%- if value is none -%}
        null
    {%- elif value is boolean or value is number -%}
        {{ value | lower }}
    {%- elif value is string -%}
        '{{ value | replace("'", "''") }}'
    {%- elif value is mapping -%}
        { {%- for key in value %}{{ literal(key) }}: {{ literal(value[key]) }}{{ ', ' if not loop.last }}{% endfor -%} }
    {%- elif value is iterable -%}
        [{% for each in value %}{{ literal(each) }}{{ ', ' if not loop.last }}{% endfor %}]
    {%- else -%}
        {{ literal(value | string) }}
    {%- endif -%}
{%- endmacro %}
