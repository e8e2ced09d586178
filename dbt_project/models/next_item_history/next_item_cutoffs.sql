-- Where train, validation and test begin. A run keeps its own copy of this row.
{{ config(materialized=next_item_storage()) }}

{{ cutoffs(ref('int_prefixes'), 'target_at', amount('recent_share')) }}
