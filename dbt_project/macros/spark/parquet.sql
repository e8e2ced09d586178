{# On Spark every table and mart is a folder of Parquet files. The target `from_spark` copies them into DuckDB. #}

{% macro spark_folder() %}
    {{ return(env_var('SESSREC_SPARK_FOLDER', 'spark')) }}
{% endmacro %}


{% materialization stored, adapter='spark' %}
    {{ return(write_parquet()) }}
{% endmaterialization %}


{% materialization table, adapter='spark' %}
    {{ return(write_parquet()) }}
{% endmaterialization %}


{% materialization view, adapter='spark' %}
    {% if 'marts' in model.fqn %}
        {{ return(write_parquet()) }}
    {% endif %}
    {% call statement('main') %}create or replace view {{ this }} as {{ in_spark_sql(compiled_code) }}{% endcall %}
    {{ return({'relations': [this.incorporate(type='view')]}) }}
{% endmaterialization %}


{% macro write_parquet() %}
    {% set folder = spark_folder() ~ '/' ~ this.identifier %}
    {% set code = compiled_code %}
    {% if 'raw' in model.tags %}
        {% set code = spark_load() if this.identifier == 'raw_events' or var('item_files') else 'select *, 0 as rowid from (' ~ code ~ ')' %}
    {% endif %}
    {% call statement('main') %}
        {{ in_spark_sql('insert overwrite directory ' ~ literal(folder) ~ ' using parquet ' ~ code) }}
    {% endcall %}
    {% do run_query(in_spark_sql('create or replace view ' ~ this ~ ' as select * from parquet.' ~ identifier(folder))) %}
    {{ return({'relations': [this.incorporate(type='view')]}) }}
{% endmacro %}


{# `_built` is blank until a whole build has ended well. Then it says when that began, and with which --vars. #}
{% macro mark_spark_build(results=[]) %}
    {% if execute and target.type == 'spark' and flags.WHICH in ['run', 'build'] %}
        {% set built = results | selectattr('status', '==', 'success') | map(attribute='node.unique_id') | list %}
        {% set left = graph.nodes.values() | selectattr('resource_type', '==', 'model')
            | rejectattr('config.materialized', '==', 'ephemeral') | rejectattr('unique_id', 'in', built) | list %}
        {% set mark = '' if left else tojson({'began': run_started_at.timestamp(), 'vars': invocation_args_dict.vars}) %}
        {{ in_spark_sql('insert overwrite directory ' ~ literal(spark_folder() ~ '/_built') ~ ' using text select ' ~ literal(mark)) }}
    {% endif %}
{% endmacro %}


{# The model's own SQL gives the columns their types and order. #}
{% macro plan_from_spark(built, own) %}
    {% set rows = 'read_parquet(' ~ literal('spark/' ~ this.identifier ~ '/*.parquet') ~ ', hive_partitioning = false)' %}
    {% set sql %}
        {% if 'raw' in model.tags %}
            create or replace table {{ this }} as
            select * exclude (rowid) replace (cast(_row_hash as ubigint) as _row_hash) from {{ rows }} order by rowid
        {% else %}
            create or replace table {{ this }} as from ({{ compiled_code }}
            ) limit 0;
            insert into {{ this }} by name from {{ rows }}
        {% endif %}
    {% endset %}
    {{ return({'work': 'COPIED', 'sql': sql, 'version': invocation_id, 'files': none}) }}
{% endmacro %}
