{#
    Twice as dear and half as dear are equally far from zero. Null unless both sides are positive.
    Rounded, since the last digits of a mean depend on how the rows were batched, and a tree can tell 1e-17 from 0.
#}
{% macro log_ratio(value, base) -%}
    round(ln(nullif(greatest({{ value }}, 0), 0)) - ln(nullif(greatest({{ base }}, 0), 0)), 6)
{%- endmacro %}
