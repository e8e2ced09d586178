-- The item files as text, under their own column names.
{{ config(tags='raw', post_hook="{{ keep_unreadable_lines(this, var('item_files')) }}") }}

{% for source in var('item_files') %}
    select * from ({{ read_files(source) }})
    {{ 'union all by name' if not loop.last }}
{% else %}
    select
        cast(null as varchar) as _file,
        cast(null as ubigint) as _row_hash,
        cast(null as varchar) as _fault
    limit 0
{% endfor %}
