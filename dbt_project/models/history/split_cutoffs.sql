-- Where validation and test begin. A run keeps its own copy of this row.
{% set test_share = 0 if var('test_logs') else amount('test_share', below=1) %}
{% set train_share = 1 - test_share - amount('validation_share', below=1 - test_share) %}

select
    quantile_disc(clicked_at, {{ train_share | round(9) }}) as train_until,
    {{ 'quantile_disc(clicked_at, ' ~ (1 - test_share) ~ ')' if test_share else "timestamp 'infinity'" }}
        as validation_until
from {{ ref('int_cases') }}
where origin = 'log' and is_usable
