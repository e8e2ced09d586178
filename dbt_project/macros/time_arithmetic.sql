{% macro seconds_between(earlier, later) -%}
    {{ microseconds_between(earlier, later) }} / 1e6
{%- endmacro %}


{# Durations that get summed stay whole numbers, so that the order of a sum cannot change it. #}
{% macro microseconds_between(earlier, later) -%}
    (epoch_us({{ later }}) - epoch_us({{ earlier }}))
{%- endmacro %}


{% macro add_microseconds(time, microseconds) -%}
    make_timestamp(epoch_us({{ time }}) + cast({{ microseconds }} as bigint))
{%- endmacro %}
