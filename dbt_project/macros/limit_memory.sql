{#
    A quarter of the machine's memory, but 6.5 GB if that is more, and never past three fifths. DuckDB starts with a
    limit of four fifths. Keeping freed blocks saves fetching them from the system again for every model.
#}
{% macro limit_memory() %}
    {% if target.type == 'duckdb' %}
        {% set machine = "parse_formatted_bytes(current_setting('memory_limit')) / 0.8" %}
        {% set usual = 'least(greatest(' ~ machine ~ ' / 4, 6.5e9), ' ~ machine ~ " * 0.6)::bigint || ' bytes'" %}
        set memory_limit = {{ literal(env_var('SESSREC_MEMORY_LIMIT', '')) if env_var('SESSREC_MEMORY_LIMIT', '') else usual }};
        set block_allocator_memory = current_setting('memory_limit')
    {% endif %}
{% endmacro %}
