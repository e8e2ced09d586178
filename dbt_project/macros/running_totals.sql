{#
    The last statement of a history model. It gives the rows of the CTE `increments`, with each column of `totals`
    summed up to the row's `known_at` over the rows that share the keys `by`. Rows of one time get the same totals.
    `totals` maps each column to its type. A model that ends this way can be updated from any time on.
#}
{% macro running_totals(by, totals) -%}
    {{ config(meta={'update': 'totals', 'by': by, 'totals': totals | list}) }}
    {{- adapter.dispatch('running_totals')(by, totals) }}
{%- endmacro %}


{% macro duckdb__running_totals(by, totals) -%}
    select * replace (
        {%- for name, type in totals.items() %}
        cast(sum({{ name }}) over running as {{ type }}) as {{ name }}{{ ',' if not loop.last }}
        {%- endfor %}
    )
    from increments
    window running as (partition by {{ by | join(', ') }} order by known_at)
{%- endmacro %}
