{#
    A window or an as-of join by item would put all of a popular item's rows on one task. So both work within
    spans of the clock, and only one row for each item and span is carried from span to span.
#}
{% macro span_of(time) -%}
    floor(unix_micros({{ time }}) / {{ 600 * 1000000 if has_role('time') else 100000 }})
{%- endmacro %}


{% macro spark__running_totals(by, totals) -%}
    {%- set keys = by | join(', ') -%}
    , spanned as (select *, {{ span_of('known_at') }} as _span from increments),

    carried as (
        select
            {{ keys }}, _span
            {%- for name in totals %},
            sum(sum({{ name }})) over (partition by {{ keys }} order by _span) - sum({{ name }}) as _{{ name }}
            {%- endfor %}
        from spanned
        group by {{ keys }}, _span
    )

    select
        * except (_span{% for name in totals %}, {{ name }}, _{{ name }}{% endfor %})
        {%- for name, type in totals.items() %},
        cast(_{{ name }} + sum({{ name }}) over running as {{ type }}) as {{ name }}
        {%- endfor %}
    from spanned inner join carried using ({{ keys }}, _span)
    window running as (partition by {{ keys }}, _span order by known_at)
{%- endmacro %}


{# A session is no hot key, as its length is limited. #}
{% macro spark__join_latest(left, right, pairs, inequality) -%}
    {%- set until = inequality.split(' ') | first -%}
    {%- set is_spread = inequality.endswith('> ' ~ right ~ '.known_at') and 'session_key' not in pairs.values() -%}
    {%- set keys = pairs.values() | map('string') | list + ['_all'] -%}
    left asof join {% if is_spread %}(
        with _history as (select *, 0 as _all, {{ span_of('known_at') }} as _span from {{ right }}),

        _lasts as (
            select {{ keys | join(', ') }}, _span, max_by(struct(* except (_span)), known_at) as _row
            from _history
            group by {{ keys | join(', ') }}, _span
        ),

        _wanted as (
            select distinct
                {% for own, other in pairs.items() %}{{ own }} as {{ other }}, {% endfor %}0 as _all, {{ span_of(until) }} as _span
            from {{ left }}
        )

        select * from _history
        union all
        select _lasts._row.*, _wanted._span
        from _wanted asof join _lasts match_condition (_wanted._span > _lasts._span) on
            {% for key in keys %}_wanted.{{ key }} = _lasts.{{ key }} {{ 'and' if not loop.last }} {% endfor %}
    ) as {% endif %}{{ right }} match_condition ({{ inequality }}) on
        {%- for own, other in pairs.items() %} {{ left }}.{{ own }} = {{ right }}.{{ other }} and{% endfor %}
        {{ span_of(until) ~ ' = ' ~ right ~ '._span' if is_spread else 'true' }}
{%- endmacro %}
