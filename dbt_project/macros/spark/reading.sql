{# Spark's side of read_files.sql, parse_time.sql and parse_values.sql. It reads fewer spellings, and refuses the rest. #}

{# The SQL of a `raw` model: the files as text, with `rowid` counted as DuckDB counts it. #}
{% macro spark_load() %}
    {% set is_log = this.identifier == 'raw_events' %}
    {% set sources = var('logs') + var('test_logs') if is_log else var('item_files') %}
    {% set own, every = [], [] %}
    {% for source in sources %}
        {% do run_query(in_spark_sql(spark_source(source, '_' ~ this.identifier ~ loop.index))) %}
        {% set names = run_query('describe _' ~ this.identifier ~ loop.index).columns[0] | reject('==', '_fault') | list %}
        {% do own.append(names) %}
        {% do every.extend(names | reject('in', every) | list) %}
    {% endfor %}

    with text_rows as (
        {% for source in sources %}
            {% set names = own[loop.index0] %}
            select
                {% for name in every %}
                    cast({{ identifier(name) if name in names else 'null' }} as varchar) as {{ identifier(name) }},
                {% endfor %}
                xxhash64(array({% for name in names %}coalesce(cast({{ identifier(name) }} as varchar), ''){{ ', ' if not loop.last }}{% endfor %}))
                    & 9223372036854775807 as _row_hash,
                {{ 'left(_fault, 300)' if source.format == 'csv' else 'cast(null as varchar)' }} as _fault,
                {{ spark_file_name(source.path) }} as _file,
                {{ literal('log' if loop.index <= var('logs') | length else 'test') }} as _origin,
                {{ loop.index }} as _source,
                input_file_block_start() as _block,
                monotonically_increasing_id() as _place
            from _{{ this.identifier ~ loop.index }}
            where coalesce({% for name in names %}cast({{ identifier(name) }} as varchar), {% endfor %} null) is not null
            {{ 'union all' if not loop.last }}
        {% endfor %}
    ),

    {# A line that cannot be split comes after its file's other rows. #}
    marked as (select *, _fault is not null as _is_fault from text_rows),

    blocks as (
        select
            _source, _file, _is_fault, _block,
            sum(count(*)) over (order by _source, _file, _is_fault, _block) - count(*) as _first
        from marked
        group by _source, _file, _is_fault, _block
    )

    select /*+ broadcast(blocks) */
        {% for name in every %}if(_is_fault, null, {{ identifier(name) }}) as {{ identifier(name) }}, {% endfor %}
        _file, _row_hash, _fault, {{ '_origin,' if is_log }}
        _first + row_number() over (partition by _source, _file, _is_fault, _block order by _place) - 1 as rowid
    from marked inner join blocks using (_source, _file, _is_fault, _block)
{% endmacro %}


{# Spark gives a URL. As on DuckDB, a file in the workspace is named by its path from there. #}
{% macro spark_file_name(path) -%}
    {%- set whole = "url_decode(replace(regexp_replace(input_file_name(), '^file:/*', '/'), '+', '%2B'))" -%}
    {%- if modules.re.match('/|\\w+:', path) %}{{ whole }}
    {%- else %}substring_index({{ whole }}, '/', -{{ path.split('/') | length }})
    {%- endif -%}
{%- endmacro %}


{% macro spark_source(source, name) %}
    {% set options = source.options or {} %}
    {% set unread = options | reject('in', ['delim', 'quote', 'escape', 'comment', 'header', 'skip', 'strict_mode']) | list %}
    {% if source.format == 'json' or source.fields or unread or options.skip or not options.get('header', true) or '**' in source.path %}
        {{ exceptions.raise_compiler_error(
            'Spark cannot read ' ~ source.path ~ '. It reads flat Parquet, and UTF-8 CSV whose first line is the header, '
            ~ 'from one folder. Save the log that way, or build it with DuckDB: dbt run'
        ) }}
    {% endif %}
    {% set path = modules.re.sub('\\[([*?[])\\]', '\\\\\\1', source.path | replace('{', '\\{')) | replace('[!', '[^') %}
    {% set reader = 'using ' ~ source.format ~ ' options (path ' ~ literal(path) %}
    {% if source.format == 'csv' %}
        {% set reader = reader ~ ", header true, enforceSchema false, escape '\"', columnNameOfCorruptRecord '_fault', sep " ~ literal(options.delim or ',') %}
        {% do run_query(in_spark_sql('create or replace temporary view ' ~ name ~ ' ' ~ reader ~ ')')) %}
        {% set names = run_query('describe ' ~ name).columns[0] %}
    {% endif %}
    create or replace temporary view {{ name }}
    {% if names %}({% for each in names %}{{ identifier(each) }} varchar, {% endfor %} _fault varchar){% endif %} {{ reader }})
{% endmacro %}


{% macro spark__parse_time(text) -%}
    {%- if var('time_format') -%}
        {{ exceptions.raise_compiler_error('Spark cannot use time_format. Write times as ISO 8601 or as epochs, or build with DuckDB.') }}
    {%- endif -%}
    coalesce(
        {{ from_epoch("try_cast(replace(" ~ text ~ ", ',', '.') as double)") }},
        case when regexp_matches({{ text }}, '^\d{4}[-/]') then try_cast(replace({{ text }}, '/', '-') as timestamp) end,
        case when regexp_matches({{ text }}, '\d[./-]\w+[./-]\d\d|[A-Za-z]{3}.*\d{4}') then error(
            'Spark cannot read the time ' || {{ text }} || '. Write times as ISO 8601 or as epochs, or build with DuckDB.'
        ) end
    )
{%- endmacro %}


{% macro spark__time_of_day(text) -%}
    epoch_us(try_cast('1970-01-01 ' || {{ text }} as timestamp))
{%- endmacro %}


{% macro spark__bracketed_list(text) -%}
    list_filter(
        list_transform(string_split(btrim({{ text }}, '[]'), ','), lambda part: btrim(part, ' "''')), lambda part: part != ''
    )
{%- endmacro %}


{% macro spark__unnest_together(lists, place) -%}
    inline(transform({{ lists.values() | first }}, (_each, _place) -> struct(
        {% for name, list in lists.items() %}get({{ list }}, _place) as {{ name }}, {% endfor -%}
        cast(_place + 1 as smallint) as {{ place }}
    )))
{%- endmacro %}


{% macro spark__row_as_json(table, others) -%}
    to_json(struct({{ table }}.* except ({{ others }}, rowid)), map('ignoreNullFields', 'false'))
{%- endmacro %}
