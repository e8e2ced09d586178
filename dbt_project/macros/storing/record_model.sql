{#
    Runs in each model's own transaction, and notes in `sessrec_models` what was built from what. A run
    copies its SQL from there. A model's stamp covers its SQL and its parents' stamps, or its rows if it
    has no parent, so tables left by two different builds can be told apart.
#}
{% macro record_model() %}
    {% if execute and target.type == 'duckdb' %}
        {% set parents = [] %}
        {% for id in model.depends_on.nodes if id.startswith('model.') %}
            {% do parents.append(graph.nodes[id].alias) %}
        {% endfor %}
        {% set roles = {} %}
        {% for name, column in model.columns.items() %}
            {% do roles.update({name: column.config.meta}) %}
        {% endfor %}
        {# What `predict` and `check` must know to put other rows in the log's place. #}
        {% set settings = {} %}
        {% if this.identifier == 'raw_events' %}
            {% for name in ['layout', 'columns', 'actions', 'context', 'slot_values', 'list_separator', 'item_columns', 'item_attributes'] %}
                {% do settings.update({name: var(name)}) %}
            {% endfor %}
            {% set columns = adapter.get_columns_in_relation(this) | map(attribute='name') %}
            {% do settings.update({'raw_columns': columns | reject('in', ['_file', '_row_hash', '_fault', '_origin']) | list}) %}
        {% endif %}
        {% set code = bare(compiled_code) %}

        {{ create_records() }};

        update sessrec_models set is_current = false where name = {{ literal(this.identifier) }};

        insert into sessrec_models
        select
            {{ literal(this.identifier) }},
            md5(concat({{ literal(this.identifier ~ local_md5(code)) }}, cast(parents.stamps as varchar), content.stamp)),
            coalesce(parents.stamps, []),
            {{ literal(code) }},
            {{ literal(model.config.materialized == 'view') }},
            {{ literal(model.tags) }},
            {{ literal(tojson(roles)) }},
            {{ literal(tojson(settings)) }},
            hash('sessrec'),
            true
        from (
            select list(stamp order by name) as stamps
            from sessrec_models
            where is_current and {{ is_one_of('name', parents) }}
        ) as parents
        cross join (
            {% if parents %}
                select null as stamp
            {% else %}
                select sum(hash(loaded)) as stamp
                from (select {{ 'row_number() over (), _row_hash' if 'raw' in model.tags else '*' }} from {{ this }}) as loaded
            {% endif %}
        ) as content;

        delete from sessrec_models
        where not is_current and stamp in (select stamp from sessrec_models where is_current)
    {% endif %}
{% endmacro %}


{% macro create_records() %}
    create table if not exists sessrec_models (
        name varchar, stamp varchar, parent_stamps varchar[], code varchar, is_view boolean,
        tags varchar[], column_meta varchar, settings varchar, hash_probe ubigint, is_current boolean
    )
{% endmacro %}
