{#
    A 64-bit key that depends on its parts alone. Integers sort and join several times faster than text.
    Spark cannot compute DuckDB's own hash, so its tables are keyed by MD5, which both can, and which is slower.
#}
{% macro surrogate_key(parts) -%}
    {%- if target.name == 'from_spark' or target.type == 'spark' or var('md5_keys', false) -%}
        {%- set texts = [] -%}
        {%- for part in parts %}{% do texts.append("coalesce(cast(" ~ part ~ " as varchar), chr(30))") %}{% endfor -%}
        {{ adapter.dispatch('from_hex')('left(md5(' ~ texts | join(' || chr(31) || ') ~ '), 15)') }}
    {%- else -%}
        hash({{ parts | join(', ') }})
    {%- endif -%}
{%- endmacro %}


{% macro duckdb__from_hex(digits) -%}
    cast('0x' || {{ digits }} as ubigint)
{%- endmacro %}


{% macro spark__from_hex(digits) -%}
    cast(conv({{ digits }}, 16, 10) as bigint)
{%- endmacro %}
