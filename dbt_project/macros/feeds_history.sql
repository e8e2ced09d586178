{# Whether other sessions may learn from an event: not from a test file or a request, nor from a runaway session. #}
{% macro feeds_history() -%}
    origin = 'log' and not is_past_cap
{%- endmacro %}
