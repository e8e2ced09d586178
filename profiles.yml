sessrec:
  target: duckdb
  outputs:
    duckdb: &duckdb
      type: duckdb
      path: "{{ env_var('SESSREC_DATABASE', 'sessrec.duckdb') }}"
      # DuckDB spreads each model over every core; two models at once would only share the memory.
      threads: 1
      config_options:
        # Sorts and joins spill here once they pass the memory limit, which macros/limit_memory.sql sets.
        temp_directory: "{{ env_var('SESSREC_SPILL_FOLDER', 'sessrec.duckdb.tmp') }}"
      settings:
        # Times never depend on the machine's zone or locale.
        TimeZone: UTC
        Calendar: gregorian

    # Writes Parquet to the folder `spark`. docs/scaling.md gives the profile for a cluster.
    spark:
      type: spark
      method: session
      host: unused
      schema: default
      threads: 1
      server_side_parameters:
        spark.master: "{{ env_var('SESSREC_SPARK_MASTER', 'local[*]') }}"
        spark.driver.host: 127.0.0.1
        spark.driver.memory: 4g
        spark.ui.enabled: "false"
        spark.ui.showConsoleProgress: "false"
        spark.log.level: "OFF"
        spark.sql.catalogImplementation: in-memory
        spark.sql.shuffle.partitions: "{{ env_var('SESSREC_SPARK_PARTITIONS', '16') }}"
        # The models need these, wherever they run.
        spark.sql.join.asofJoin.enabled: "true"
        spark.sql.session.timeZone: UTC
        spark.sql.variable.substitute: "false"
        spark.sql.parquet.outputTimestampType: TIMESTAMP_MICROS
        spark.sql.parquet.datetimeRebaseModeInWrite: CORRECTED

    # Copies that folder into the database. sessrec runs it by itself.
    from_spark: *duckdb
