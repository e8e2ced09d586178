{#
    The one way for a session model to read history: joins each row of `cases` to the latest row of
    `history` with the same keys that was known strictly before the case's `history_until`.
#}
{% macro join_history(cases, history, keys) -%}
    {{ join_latest(cases, history, keys, cases ~ '.history_until > ' ~ history ~ '.known_at') }}
{%- endmacro %}


{# A left join to the nearest row of `right` that meets the inequality. #}
{% macro join_latest(left, right, keys, inequality) -%}
    {{ adapter.dispatch('join_latest')(left, right, keys, inequality) }}
{%- endmacro %}


{% macro duckdb__join_latest(left, right, keys, inequality) -%}
    asof left join {{ right }} on
        {%- for key in keys %} {{ left }}.{{ key }} = {{ right }}.{{ key }} and{% endfor %} {{ inequality }}
{%- endmacro %}
