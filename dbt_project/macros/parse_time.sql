{# Text to a UTC timestamp, or null. A time with no zone is taken as UTC. #}

{% macro parse_time(text) -%}
    {{ adapter.dispatch('parse_time')(text) }}
{%- endmacro %}


{# strptime's %z would have DuckDB plan the statement anew for every request that is served. #}
{% macro duckdb__parse_time(text) -%}
    {%- set local = "regexp_replace(" ~ text ~ ", ' ([+-]\\d\\d(:?\\d\\d)?|GMT)$', '')" -%}
    {%- set zone = "regexp_extract(" ~ text ~ ", ' ([+-]\\d\\d(:?\\d\\d)?)$', 1)" -%}
    {%- set offset = "epoch_us(cast('1970-01-01 00:00:00' || " ~ zone ~ " as timestamptz))" -%}
    coalesce(
        {%- if var('time_format') %}
        {{ strptime_any(text, [var('time_format')], ['']) }},
        {%- endif %}
        {{ from_epoch('try_cast(' ~ text ~ ' as double)') }},
        -- The guard keeps 01-02-24 from being read as the year 1.
        case when regexp_matches({{ text }}, '^\d{4}[-/]') then cast(try_cast({{ text }} as timestamptz) as timestamp) end,
        {{ from_epoch("try_cast(replace(" ~ text ~ ", ',', '.') as double)") }},
        {{ add_microseconds(from_words(local), offset) }}
    )
{%- endmacro %}


{% macro from_words(text) -%}
    coalesce(
        {{ from_day_and_month("regexp_replace(" ~ text ~ ", '^(\\d\\d?)-(\\d\\d?)-', '\\1/\\2/')") }},
        {{ strptime_any(
            "regexp_replace(" ~ text ~ ", '^(?i)(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |,', '', 'g')",
            ['%d.%m.%y', '%d.%m.%Y', '%d %b %Y', '%d %B %Y', '%b %d %Y', '%B %d %Y', '%d-%b-%y', '%d-%b-%Y',
             '%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d']
        ) }}
    )
{%- endmacro %}


{# Sizes tell the units apart for any date from March 1973. A spreadsheet counts days from 1899-12-30. #}
{% macro from_epoch(number) -%}
    {%- set microseconds = {'seconds': 1e6, 'milliseconds': 1e3, 'microseconds': 1, 'nanoseconds': 1e-3} -%}
    {%- set unit = choice('time_unit', ['auto'] + microseconds | list) -%}
    make_timestamp(try_cast(round(
        {%- if unit == 'auto' %}
        case
            when {{ number }} between 30000 and 60000 then round(({{ number }} - 25569) * 864e5) * 1e3
            when {{ number }} < 1e11 then {{ number }} * 1e6
            when {{ number }} < 1e14 then {{ number }} * 1e3
            when {{ number }} < 1e17 then {{ number }}
            else {{ number }} / 1e3
        end
        {%- else %} {{ number }} * {{ microseconds[unit] }}{% endif %}
    ) as bigint))
{%- endmacro %}


{% macro from_day_and_month(text) -%}
    {%- set order = choice('date_order', [none, 'day_first', 'month_first']) -%}
    {%- set day_first = strptime_any(text, ['%d/%m/%y', '%d/%m/%Y']) -%}
    {%- set month_first = strptime_any(text, ['%m/%d/%y', '%m/%d/%Y']) -%}
    {%- if order is none -%}
        case
            when not contains({{ text }}, '/') then null
            when {{ day_first }} != {{ month_first }} then error(
                'Day and month cannot be told apart in ' || {{ text }} || '. Set date_order to day_first or '
                || 'month_first in dbt_project.yml, or with: sessrec init --set date_order=day_first'
            )
            else coalesce({{ day_first }}, {{ month_first }})
        end
    {%- else -%}
        {{ day_first if order == 'day_first' else month_first }}
    {%- endif -%}
{%- endmacro %}


{% macro strptime_any(text, dates, clocks=[
    ' %H:%M:%S', ' %H:%M', ' %H:%M:%S.%f', ' %I:%M:%S %p', ' %I:%M %p', ''
]) -%}
    {%- set formats = [] -%}
    {%- for clock in clocks %}{% for date in dates %}{% do formats.append(date ~ clock) %}{% endfor %}{% endfor -%}
    cast(try_strptime({{ text }}, {{ literal(formats) }}) as timestamp)
{%- endmacro %}


{# The second part of a two-part time, in microseconds: milliseconds, or a time of day. #}
{% macro parse_time_offset(text) -%}
    coalesce(
        try_cast(round(try_cast({{ text }} as double) * 1000) as bigint),
        {{ adapter.dispatch('time_of_day')(text) }}
    )
{%- endmacro %}


{% macro duckdb__time_of_day(text) -%}
    epoch_us({{ strptime_any("'1970 ' || " ~ text, ['%Y']) }})
{%- endmacro %}
