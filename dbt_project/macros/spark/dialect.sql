{#
    Models are written in DuckDB's spelling. This gives Spark's for what they use, so that a model is written once.
    What is not listed passes unchanged. Brackets are rewritten from the inside out, each standing as ⟦n⟧ meanwhile.
#}
{% macro in_spark_sql(code) %}
    {% set re, done = modules.re, [] %}
    {% set words = {
        '\\bvarchar\\[\\]': 'array<string>',
        '\\bvarchar\\b': 'string',
        '\\bubigint\\b': 'bigint',
        '\\blambda (\\w+):': '\\1 ->',
        '\\* exclude\\b': '* except',
        '//': 'div',
        '\\b(\\d+\\.\\d+)\\b': '\\1d',
        '\\s+rows unbounded preceding': '',
        '\\* replace \\(': '* replace(',
    } %}
    {% set calls = {
        'arg_max': 'max_by({0}, if({0} is null, null, {1}))',
        'arg_min/2': 'min_by({0}, if({0} is null, null, {1}))',
        'arg_min/3': 'min_by({all})',
        'concat': "concat_ws('', {all})",
        'ends_with': 'endswith({all})',
        'epoch_us': 'unix_micros({0})',
        'error': 'raise_error({0})',
        'first': 'min_by({value}, struct({order}))',
        'len': 'array_size({0})',
        'list': 'transform(array_sort(collect_list(struct({order}, {value} as _value))), _each -> _each._value)',
        'list_append': 'array_append(coalesce({0}, array()), {1})',
        'list_contains': 'array_contains({all})',
        'list_distinct': 'array_distinct(array_compact({0}))',
        'list_filter': 'filter({all})',
        'list_intersect': 'array_intersect({all})',
        'list_median': 'transform(array(array_sort(array_compact({0}))), _s -> (get(_s, (size(_s) - 1) div 2) + get(_s, size(_s) div 2)) / 2)[0]',
        'list_position': 'cast(nullif(array_position({all}), 0) as int)',
        'list_slice': 'slice({0}, {1}, {2} - {1} + 1)',
        'list_sort': 'array_sort({0})',
        'list_transform': 'transform({all})',
        'make_timestamp/1': 'timestamp_micros({0})',
        'nfc_normalize': '({0})',
        'quantile_disc': 'timestamp_micros(cast(percentile_disc({1}) within group (order by unix_micros({0})) as bigint))',
        'range': 'if({0} < {1}, sequence({0}, {1} - 1), array())',
        'regexp_full_match': "regexp_like({0}, '^(?:' || {1} || ')$')",
        'regexp_matches': 'regexp_like({all})',
        'regexp_replace/4': 'regexp_replace({0}, {1}, {2})',
        'starts_with': 'startswith({all})',
        'string_split': "split({0}, '\\\\Q' || {1} || '\\\\E')",
        'strlen': 'octet_length({0})',
        'trim': "btrim({0}, ' \\u00a0\\u2007\\u202f\\u3000')",
        'unnest': 'explode({0})',
    } %}

    {% set text = namespace(sql='') %}
    {% for piece in re.split("(--.*|'(?:[^']|'')*'|\"(?:[^\"]|\"\")*\")", code) %}
        {% if loop.index is odd %}
            {% set text.sql = text.sql ~ piece %}
        {% elif not piece.startswith('--') %}
            {% set content = piece[1:-1] | replace(piece[0] * 2, piece[0]) %}
            {% set text.sql = text.sql ~ '⟦' ~ done | length ~ '⟧' %}
            {% do done.append(
                "'9999-01-01'" if piece == "'infinity'"
                else "'" ~ content | replace('\\', '\\\\') | replace("'", "\\'") | replace('⟦', '\\u27e6') ~ "'" if piece[0] == "'"
                else '`' ~ content | replace('`', '``') ~ '`'
            ) %}
        {% endif %}
    {% endfor %}
    {% for pattern, replacement in words.items() %}
        {% set text.sql = re.sub(pattern, replacement, text.sql) %}
    {% endfor %}

    {% for _ in range(text.sql.count('(') + text.sql.count('[')) %}
        {% set pieces = re.split('([\\w.⟦⟧]*)([(\\[])([^()\\[\\]]*)[)\\]]', text.sql) %}
        {% if pieces | length == 1 %}{% break %}{% endif %}
        {% set text.sql = pieces[0] %}
        {% for name, bracket, inside, rest in pieces[1:] | batch(4) %}
            {% set arguments = inside.split(',') | map('trim') | list %}
            {% set value, _, order = inside.partition(' order by ') %}
            {% set spelling = calls.get(name | lower ~ '/' ~ arguments | length, calls.get(name | lower)) %}
            {% set text.sql = text.sql ~ '⟦' ~ done | length ~ '⟧' ~ rest %}
            {% do done.append(
                ('try_element_at(' ~ name ~ ', ' ~ inside ~ ')' if name else 'array(' ~ inside ~ ')') if bracket == '['
                else 'except (' ~ re.findall('as (\\S+)\\s*(?:,|$)', inside) | join(', ') ~ '), ' ~ inside
                    if name == 'replace' and ' as ' in inside
                else spelling.format(*arguments, all=inside, value=value, order=order or 0) if spelling
                else name ~ '(' ~ inside ~ ')'
            ) %}
        {% endfor %}
    {% endfor %}

    {% for place in range(done | length) | reverse %}
        {% set text.sql = text.sql.replace('⟦' ~ place ~ '⟧', done[place]) %}
    {% endfor %}
    {{ return(text.sql) }}
{% endmacro %}
