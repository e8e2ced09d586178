{# The last label time of train and of validation, and with `recent_share` the first one of train. #}
{% macro cutoffs(cases, label_time, recent_share=none) %}
    {% set test_share = 0 if var('test_logs') else amount('test_share', below=1) %}
    {% set train_share = 1 - test_share - amount('validation_share', below=1 - test_share) %}
    select
        {% if recent_share is not none %}
            quantile_disc({{ label_time }}, {{ (train_share * (1 - recent_share)) | round(9) }}) as train_from,
        {% endif %}
        quantile_disc({{ label_time }}, {{ train_share | round(9) }}) as train_until,
        {{ 'quantile_disc(' ~ label_time ~ ', ' ~ (1 - test_share) ~ ')' if test_share else "timestamp 'infinity'" }}
            as validation_until
    from {{ cases }}
    where origin = 'log' and is_usable
{% endmacro %}
