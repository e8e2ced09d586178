-- The item files as text, under their own column names.
{{ config(tags='raw') }}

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
