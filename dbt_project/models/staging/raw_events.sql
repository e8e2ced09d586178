-- The log as text, under its own column names. `predict` puts the sessions to score in its place.
{{ config(materialized='stored', tags='raw') }}

{% for source in var('logs') + var('test_logs') %}
    select
        *,
        '{{ "log" if loop.index <= var("logs") | length else "test" }}' as _origin
    from ({{ read_files(source) }})
    {{ 'union all by name' if not loop.last }}
{% endfor %}
