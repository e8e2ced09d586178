{#
    Loads the files of a `raw` model. A row's id is its place in the load, so only files that come after all of the
    loaded ones can be added to the table.
#}
{% macro plan_load(built, own) %}
    {% set sources = var('item_files') if this.identifier == 'raw_items' else var('logs') + var('test_logs') %}
    {% set files = list_files(sources) %}
    {% set loaded = fromjson(own.files) if own.files else none %}
    {# Every table's version descends from this one. Another DuckDB may hash keys otherwise, and any SQL may call a macro. #}
    {% set engine = 'select concat(version(), list_sort(list(macro_definition))::varchar) from duckdb_functions() where not internal' %}
    {% set recipe = run_query(engine)[0][0] ~ compiled_code %}
    {% set plan = {'version': local_md5(recipe ~ files), 'files': tojson(files)} %}
    {% if own.version == plan.version %}
        {{ return(dict(plan, work='UNCHANGED')) }}
    {% endif %}

    {% set paths = files | map('first') | list %}
    {% set is_update = this.identifier == 'raw_events' and loaded and files[:loaded | length] == loaded
        and own.version == local_md5(recipe ~ loaded)
        and paths | unique | list == paths and 'union_by_name' not in compiled_code and ' over ' not in compiled_code %}
    {% set new = paths[loaded | length:] if is_update else paths %}
    {% set table = '_new_rows' if is_update else this %}
    {% set create = 'create or replace ' ~ ('temp ' if is_update else '') ~ 'table ' ~ table %}
    {% call statement('load') %}
        {{ create }} as select * from ({{ compiled_code }}
        ) {% if new %}where _file in ({% for path in new %}{{ literal(path) }}, {% endfor %}){% endif %};
        {{ keep_unreadable_lines(table) if sources | selectattr('format', '==', 'csv') | list }}
    {% endcall %}

    {% set sql %}
        {% if new | length > 1 and run_query('select count(_fault) from ' ~ table)[0][0] %}
            {# Each file's unreadable lines go right after it, where an update would have put them. #}
            {{ create }} as select * from {{ table }} order by list_position({{ literal(new) }}, _file), rowid;
        {% endif %}
        {% if is_update %}
            insert into {{ this }} select * from _new_rows;
            drop table _new_rows;
        {% endif %}
        {% if this.identifier == 'raw_events' %}
            drop table if exists sessrec_update.touched_rows;
            create or replace table sessrec_update.touched (session_key ubigint, list_key ubigint, since timestamp);
            create or replace table sessrec_update.added as select {{ own.row_count if is_update else 0 }} as first_row_id
        {% endif %}
    {% endset %}
    {{ return(dict(plan, work='UPDATED' if is_update else 'BUILT', sql=sql)) }}
{% endmacro %}


{# Each file's path and mark, in the order of loading. Hashing a file takes as much memory as it has bytes. #}
{% macro list_files(sources) %}
    {% set files = [] %}
    {% for source in sources %}
        {% set found = run_query('select filename, size, last_modified::varchar from read_blob(' ~ literal(source.path) ~ ')').rows %}
        {% set small = [] %}
        {% for path, size, _ in found if size <= 256 * 1024 * 1024 %}
            {% do small.append(modules.re.sub('([*?[])', '[\\1]', path)) %}
        {% endfor %}
        {% set query = "select filename, 'hash ' || hash(content) from read_blob(" ~ literal(small) ~ ')' %}
        {% set hashes = dict(run_query(query).rows | map('list')) if small else {} %}
        {% for path, size, changed_at in found %}
            {% do files.append([path, size ~ ' bytes, ' ~ hashes.get(path, changed_at)]) %}
        {% endfor %}
    {% endfor %}
    {{ return(files) }}
{% endmacro %}
