{#
    An update runs a model's own SQL on the part of its inputs that the new files touch, and replaces that part of the
    table. The model's `update` names the part:

    files     the new rows
    rows      every row of a session that has a new row
    sessions  those sessions, and all that were active after the earliest change, whose history may now differ
    totals    the same sessions, for a history that ends with `running_totals`
    whole     everything, for a table that does not change the rows of those that read it
#}
{% macro plan_update(built, own) %}
    {% set part = model.config.meta.get('update') %}
    {% set views, tables = {}, {} %}
    {% do gather(bare(compiled_code), built, views, tables) %}
    {% set code = views.values() | join('\n') ~ '\n' ~ bare(compiled_code) %}
    {% set recipe = code ~ (invocation_id if reads_outside(code, built) or tables.values() | rejectattr('version') | list else '') %}
    {% set plan = {'version': local_md5(recipe ~ tables.values() | map(attribute='version') | join), 'files': built.get('raw_events', {}).version} %}
    {# An input that was last updated for other files than the log's newest is no use, as `touched` is about those. #}
    {% set behind = tables.values() | rejectattr('name', '==', 'raw_events') | rejectattr('files', '==', plan.files) | list %}

    {% if own.version == plan.version %}
        {{ return(dict(plan, work='UNCHANGED')) }}
    {% elif part and not behind and not mixes_sessions(code, part)
        and own.version == local_md5(recipe ~ tables.values() | map(attribute='version_before') | join) %}
        {{ return(dict(plan, work='UPDATED', sql=update(part, code, built, views, tables))) }}
    {% endif %}
    {{ return(dict(plan, work='BUILT', sql='create or replace table ' ~ this ~ ' as (\n' ~ compiled_code ~ '\n)')) }}
{% endmacro %}


{# Fills `views` with the SQL of the views that `code` reads, parents first, and `tables` with what they end in. #}
{% macro gather(code, built, views, tables) %}
    {% set read = modules.re.sub('-- depends_on:.*', '', code) %}
    {% for name, each in built | dictsort if each.code and identifier(name) in read and name not in views %}
        {% if each.is_view %}
            {% do gather(each.code, built, views, tables) %}
            {% do views.update({name: each.code}) %}
        {% else %}
            {% do tables.update({name: each}) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Whether SQL may give other rows with no model changed: it reads a file, the clock, or a table with no ref. #}
{% macro reads_outside(code, built) %}
    {% set re = modules.re %}
    {% set text = re.sub("--.*|'[^']*'", "''", code | lower) %}
    {% set unquoted = re.findall('\\w+', re.sub('"[^"]*"', '', text)) %}
    {% for name, each in built.items() if name | lower in unquoted or (not each.code and identifier(name | lower) in text) %}
        {{ return(true) }}
    {% endfor %}
    {{ return(re.search(
        "\\b((read_\\w+|\\w+_scan|now|today|random|uuid) *\\(|current_(date|time)|using sample|(join|(?<!distinct )from) +')", text
    )) }}
{% endmacro %}


{# Whether an edit has given a model a window that reaches across sessions. #}
{% macro mixes_sessions(code, part) %}
    {% set text = modules.re.sub('--.*|window running as .*', '', code | lower) %}
    {% set windows = modules.re.findall('(?s)(?:\\bover|\\bas)\\s*\\((\\s*(?:partition by|order by|\\)).*?)(?:order by|\\))', text ~ ')') %}
    {% for window in windows if not modules.re.search('session_key|list_key|next_item_key|origin, (user_id|session_id|copies)', window) %}
        {{ return(true) }}
    {% endfor %}
    {{ return(part == 'totals' and not modules.re.search('{{ running_totals\\([^()]*\\) }}\\s*$', model.raw_code)) }}
{% endmacro %}


{% macro update(part, code, built, views, tables) %}
    {% set names = built[this.identifier].names %}
    {% if part == 'rows' %}
        {{ keep_touched_rows(built) }};
    {% endif %}

    create or replace temp table _fresh as
    with
    {% for name, table in tables.items() %}
        {% if table.is_history and 'history' not in model.tags %}
            {{ identifier(name) }} as not materialized ({{ history_for(name, code, tables) }}),
        {% elif name == 'raw_events' and part == 'rows' %}
            raw_events as not materialized (from sessrec_update.touched_rows),
        {% elif name == 'raw_events' and part == 'files' %}
            raw_events as not materialized ({{ new_rows() }}),
        {% elif within(part, table.names) %}
            {{ identifier(name) }} as (from main.{{ identifier(name) }} where {{ within(part, table.names) }}),
        {% endif %}
    {% endfor %}
    {% for name, view in views.items() %}
        {{ identifier(name) }} as not materialized ({{ view }}
        ),
    {% endfor %}
    _model as ({{ bare(compiled_code) }}
    )
    from _model where {{ within(part, names) or true }};

    {% if part == 'totals' %}
        {{ continue_totals(model.config.meta.by, model.config.meta.totals) }}
    {% elif part == 'whole' or within(part, names) %}
        {% if 'time' in model.config.meta %}
            {{ note_changes(model.config.meta.time, within(part, names), 'list_key' in names) }};
        {% endif %}
        delete from {{ this }} where {{ within(part, names) or true }};
        insert into {{ this }} from _fresh
    {% else %}
        insert into {{ this }} from _fresh except from {{ this }}
    {% endif %};
    drop table _fresh
{% endmacro %}


{# The condition for a row of a table with these columns to be in the part, if it has the key for one. #}
{% macro within(part, names) %}
    {% if part == 'rows' and 'row_id' in names %}
        {{ return('row_id in (select rowid from sessrec_update.touched_rows)') }}
    {% endif %}
    {% for key in ['session_key', 'list_key'] if key in names and part in ['sessions', 'totals'] %}
        {{ return(key ~ ' in (select ' ~ key ~ ' from sessrec_update.touched where ' ~ key ~ ' is not null)') }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{% macro new_rows() %}
    select rowid, * from main.raw_events where rowid >= {{ run_query('from sessrec_update.added')[0][0] }}
{% endmacro %}


{# Where sessions are cut from a user's events by their gaps, one late event can join two of them. #}
{% macro keep_touched_rows(built) %}
    {% set owner = 'session_id' if has_role('session') else 'user_id' %}
    create table if not exists sessrec_update.touched_rows as
    with added as (with raw_events as ({{ new_rows() }}) from ({{ built.stg_rows.code }}
    ))
    select rowid, * from main.raw_events
    where rowid < (from sessrec_update.added) and rowid in (select row_id from stg_rows semi join added using ({{ owner }}))
    union all
    {{ new_rows() }}
{% endmacro %}


{# Notes when the table's rows first differ, and which sessions and lists that leaves to be computed again. #}
{% macro note_changes(time, condition, has_lists) %}
    {% set keys = 'session_key' ~ (', list_key' if has_lists else '') %}
    create or replace temp table _stale as from {{ this }} where {{ condition }};
    insert into sessrec_update.touched by name
    select {{ keys }}, min({{ time }}) as since
    from ((from _stale except all from _fresh) union all (from _fresh except all from _stale))
    group by all;
    drop table _stale;

    insert into sessrec_update.touched by name
    select distinct session_key from main.stg_events where event_time >= ({{ earliest_change() }});
    {% if has_lists %}
        insert into sessrec_update.touched by name
        select list_key from {{ this }} where {{ within('sessions', ['session_key']) }}
    {% endif %}
{% endmacro %}


{% macro earliest_change() %}
    select coalesce(min(since), 'infinity') from sessrec_update.touched
{% endmacro %}


{#
    An as-of join sorts all that it is given. If a model reads an item's history only as of its lists, it needs the
    rows from the item's first touched list on, and the one before.
#}
{% macro history_for(name, code, tables) %}
    {% set table = 'main.' ~ identifier(name) %}
    {% if code.count(identifier(name)) == code.count(history_of(identifier(name), 'item_key', '"stg_listed_items"'))
        and code.count('.known_at') == code.count('slots.history_until > ') and 'stg_lists' in tables %}
        with wanted as (
            select item_key, min(history_until) as until
            from (select unnest(item_keys) as item_key, history_until from main.stg_lists where {{ within('sessions', ['session_key']) }})
            group by item_key
        ),
        starts as (
            select item_key, coalesce(max(known_at) filter (known_at < until), min(until)) as start
            from {{ table }} inner join wanted using (item_key)
            group by item_key
        )
        select history.* from {{ table }} as history inner join starts using (item_key) where known_at >= start
    {% else %}
        from {{ table }}
    {% endif %}
{% endmacro %}


{# `_fresh` counts the touched sessions alone. They hold every event since the change, so it is short by a constant. #}
{% macro continue_totals(keys, totals) %}
    {% set since = 'timestamp ' ~ literal(run_query("select ' ' || (" ~ earliest_change() ~ ')')[0][0]) %}
    {% set by = keys | join(', ') %}
    delete from {{ this }} where known_at >= {{ since }};
    insert into {{ this }}
    with
    {% for name, table in {'carried': this ~ ' semi join _fresh using (' ~ by ~ ')', 'counted': '_fresh'}.items() %}
        {{ name }} as (
            select {{ by }} {% for total in totals %}, arg_max({{ total }}, known_at) as {{ total }}{% endfor %}
            from {{ table }} where known_at < {{ since }} group by all
        ){{ ',' if not loop.last }}
    {% endfor %}
    select _fresh.* replace (
        {% for total in totals %}
            _fresh.{{ total }} + coalesce(carried.{{ total }}, 0) - coalesce(counted.{{ total }}, 0) as {{ total }},
        {% endfor %}
    )
    from _fresh left join carried using ({{ by }}) left join counted using ({{ by }})
    where known_at >= {{ since }}
{% endmacro %}
