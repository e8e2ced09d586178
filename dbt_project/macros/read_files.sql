{#
    Reads a source: {path, format, options, fields}. Every column arrives as text, so that 007 stays
    007 and a file's format cannot change a value. `sessrec predict` renders these macros with
    plain Jinja, so they use nothing of dbt's. Spark's reader is in spark/reading.sql.
#}

{% macro read_files(source) -%}
    with file_rows as (
        select
            {%- for name, expression in (source.fields or {}).items() %}
            {{ expression }} as {{ identifier(name) }},
            {%- endfor %}
            {{ '_file' if source.fields else '*' }}
        from read_{{ source.format }}(
            {{ literal(source.path) }}, filename = '_file', hive_partitioning = false
            {%- if source.format == 'csv' %}, all_varchar = true, store_rejects = true{% endif %}
            {%- for name, value in (source.options or {}).items() %}, {{ identifier(name) }} = {{ literal(value) }}{% endfor %}
        )
    ),

    text_rows as (select cast(columns(*) as varchar) from file_rows),

    hashed as (
        select
            *,
            hash(*columns(* exclude (_file))) as _row_hash,
            coalesce(*columns(* exclude (_file))) as _any_value
        from text_rows
    )

    select
        * exclude (_any_value),
        cast(null as varchar) as _fault
    from hashed
    -- A row of bare separators is how a spreadsheet saves an empty line.
    where _any_value is not null
{%- endmacro %}


{# The reader sets aside lines that it cannot split. They join the table, to be counted and listed. #}
{% macro keep_unreadable_lines(table) -%}
    insert into {{ table }} by name
    select
        scans.file_path as _file,
        hash(scans.file_path, errors.line) as _row_hash,
        case
            when bool_or(errors.error_type = 'INVALID ENCODING') then error(
                scans.file_path || ' line ' || errors.line || ' is not UTF-8 text. '
                || 'Save the file as UTF-8, or name its encoding with: --encoding latin-1'
            )
            else 'line ' || errors.line || ': ' || min(errors.error_message)
        end as _fault
    from reject_errors as errors
    inner join reject_scans as scans using (scan_id, file_id)
    group by scans.file_path, errors.line
    order by scans.file_path, errors.line;
    drop table reject_errors;
    drop table reject_scans
{%- endmacro %}
