{# A 64-bit key that depends on its parts alone. Integers sort and join several times faster than text. #}
{% macro surrogate_key(parts) -%}
    {{ adapter.dispatch('surrogate_key')(parts) }}
{%- endmacro %}


{% macro duckdb__surrogate_key(parts) -%}
    hash({{ parts | join(', ') }})
{%- endmacro %}
