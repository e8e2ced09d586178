-- The log as text, under its own column names. `predict` puts the sessions to score in its place.
{{ config(
    materialized='table',
    tags='raw',
    post_hook="{{ keep_unreadable_lines(this, var('logs') + var('test_logs')) }}"
) }}

{% for source in var('logs') + var('test_logs') %}
    select
        *,
        '{{ "log" if loop.index <= var("logs") | length else "test" }}' as _origin
    from ({{ read_files(source) }})
    {{ 'union all by name' if not loop.last }}
{% endfor %}
