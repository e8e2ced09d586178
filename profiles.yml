sessrec:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: "{{ env_var('SESSREC_DATABASE', 'sessrec.duckdb') }}"
      # DuckDB spreads each model over every core; two models at once would only share the memory.
      threads: 1
      settings:
        # Past this, sorts and joins spill to disk beside the database.
        memory_limit: "{{ env_var('SESSREC_MEMORY_LIMIT', '6500MB') }}"
        # Keeping freed blocks saves fetching them from the system again for every model.
        block_allocator_memory: "{{ env_var('SESSREC_MEMORY_LIMIT', '6500MB') }}"
        # Times never depend on the machine's zone or locale.
        TimeZone: UTC
        Calendar: gregorian
