{#
    The one way for a session model to read history: joins each row of `cases` to the latest row of
    `history` with the same keys that was known strictly before the case's `history_until`, or
    before `until`, which must be no later. A key is a name, or a pair of the case's name and the history's.

    If `history` is a CTE that is `select * from` a model, or `history_of` one, serving looks its rows up by key.
#}
{% macro join_history(cases, history, keys, until=none) -%}
    {{ join_latest(cases, history, keys, (until or cases ~ '.history_until') ~ ' > ' ~ history ~ '.known_at') }}
{%- endmacro %}


{# A left join to the nearest row of `right` that meets the inequality. #}
{% macro join_latest(left, right, keys, inequality) -%}
    {%- set pairs = {} -%}
    {%- for key in keys %}{% do pairs.update([(key, key) if key is string else key]) %}{% endfor -%}
    {{ adapter.dispatch('join_latest')(left, right, pairs, inequality) }}
{%- endmacro %}


{% macro duckdb__join_latest(left, right, pairs, inequality) -%}
    asof left join {{ right }} on
        {%- for own, other in pairs.items() %} {{ left }}.{{ own }} = {{ right }}.{{ other }} and{% endfor %} {{ inequality }}
{%- endmacro %}


{# The rows of `history` whose `key` is among those of `rows`. An as-of join sorts all that it is given. #}
{% macro history_of(history, key, rows, their_key=none) -%}
    select history.* from {{ history }} as history semi join {{ rows }} as wanted on history.{{ key }} = wanted.{{ their_key or key }}
{%- endmacro %}


{% macro of_listed_items(history) -%}
    {{ history_of(history, 'item_key', ref('stg_listed_items')) }}
{%- endmacro %}
