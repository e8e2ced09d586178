{# Two columns for a histogram in a terminal: each group's share of the total, and a bar to match. #}
{% macro share_and_bar(count='count(*)') -%}
    round({{ count }} / sum({{ count }}) over (), 4) as share,
    bar({{ count }}, 0, max({{ count }}) over (), 30) as figure
{%- endmacro %}
