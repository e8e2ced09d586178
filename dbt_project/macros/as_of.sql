{#
    The one way for a session model to read history: joins each row of `cases` to the latest row of
    `history` with the same keys that was known strictly before the case's `history_until`, or
    before `until`, which must be no later.
#}
{% macro join_history(cases, history, keys, until=none) -%}
    {{ join_latest(cases, history, keys, (until or cases ~ '.history_until') ~ ' > ' ~ history ~ '.known_at') }}
{%- endmacro %}


{# A left join to the nearest row of `right` that meets the inequality. #}
{% macro join_latest(left, right, keys, inequality) -%}
    {{ adapter.dispatch('join_latest')(left, right, keys, inequality) }}
{%- endmacro %}


{% macro duckdb__join_latest(left, right, keys, inequality) -%}
    asof left join {{ right }} on
        {%- for key in keys %} {{ left }}.{{ key }} = {{ right }}.{{ key }} and{% endfor %} {{ inequality }}
{%- endmacro %}


{# An as-of join sorts all that it is given, and a request needs few of a history's items. #}
{% macro of_listed_items(history) -%}
    select history.* from {{ history }} as history semi join {{ ref('stg_listed_items') }} as listed on history.item_key = listed.item_key
{%- endmacro %}
