{#
    A table that does as little as gives the rows of a full build: nothing, an update, or that build.

    A table's version hashes its SQL and the versions of the tables that it reads. If it has the version that they
    gave before the log's newest files, and its `update` in `meta` says how, it is updated. See update.sql.
    `sessrec_update.versions` keeps the versions, and is written in the table's own transaction.
#}
{% materialization stored, adapter='duckdb' %}
    {% set existing = load_cached_relation(this) %}
    {% if existing and existing.is_view %}
        {% do adapter.drop_relation(existing) %}
    {% endif %}
    {{ run_hooks(pre_hooks) }}

    {% set built = read_built() %}
    {% set own = built.get(this.identifier, {}) %}
    {% set is_intact = existing and existing.is_table and not flags.FULL_REFRESH and own.code == bare(compiled_code)
        and own.row_count == run_query('select count(*) from ' ~ this)[0][0] %}
    {% set planner = plan_from_spark if target.name == 'from_spark' else plan_load if 'raw' in model.tags else plan_update %}
    {% set plan = planner(built, own if is_intact else {}) %}

    {% call noop_statement('main', plan.work) %}{{ plan.sql }}{% endcall %}
    {% if plan.sql %}
        {% call statement('store') %}
            {{ plan.sql }};
            delete from sessrec_update.versions where name = {{ literal(this.identifier) }};
            insert into sessrec_update.versions
            select
                {{ literal(this.identifier) }}, {{ literal(plan.version) }},
                {{ literal(own.version if plan.work == 'UPDATED' else plan.version) }}, {{ literal(plan.files) }},
                (select count(*) from {{ this }}), (select to_json(list(column_name)) from (describe {{ this }}))
        {% endcall %}
    {% endif %}

    {{ run_hooks(post_hooks) }}
    {% do persist_docs(this.incorporate(type='table'), model) %}
    {% do adapter.commit() %}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}


{# By name: each model as it was last built, and with no `code`, each other table or view in the database. #}
{% macro read_built() %}
    {% call statement('built', fetch_result=true) %}
        {{ create_records() }};
        create schema if not exists sessrec_update;
        create table if not exists sessrec_update.versions (
            name varchar, version varchar, version_before varchar, files varchar, row_count bigint, names varchar
        );
        select json_group_object(name, built) from (
            select
                table_name as name, code, is_view, 'history' in tags as is_history,
                version, version_before, files, row_count, names::json as names
            from information_schema.tables
            left join (from sessrec_models where is_current) as models on table_name = models.name
            left join sessrec_update.versions on table_name = versions.name
            where table_schema != 'sessrec_update'
        ) as built
    {% endcall %}
    {{ return(fromjson(load_result('built').data[0][0])) }}
{% endmacro %}


{# Without its schema, a name can resolve to a CTE, or to a temporary table that holds a request. #}
{% macro bare(code) %}
    {{ return(code | replace(this.include(identifier=false) ~ '.', '')) }}
{% endmacro %}
