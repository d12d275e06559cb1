# The project that save.py runs: a table for each kind of position and of destination.
sources:
  s4: &logon
    type: odata
    url: http://sap.invalid
    insecure_http: true
    client: "100"
    user: EXTRACT
    password: ${env:SAP_PASSWORD}
    timezone: Europe/Berlin
  v4:
    <<: *logon
    url: http://sap.invalid/sap/opu/odata4/sap/api_sales/srvd_a2x/sap/api_sales/0001
  ecc: {<<: *logon, type: abap}
  buying:
    type: ariba
    url: http://sap.invalid
    token_url: http://sap.invalid
    insecure_http: true
    realm: ACME
    client_id: acme-reporting
    client_secret: ${env:ARIBA_SECRET}
    api_key: ${env:ARIBA_KEY}

destinations:
  lake: {type: delta, path: lake}
  parquet: {type: parquet, path: parquet}
  csv: {type: csv, path: csv}
  duckdb: {type: duckdb, path: sap.duckdb}
  postgres:
    type: postgres
    host: ${env:PG_HOST}
    port: ${env:PG_PORT}
    database: ${env:PG_DATABASE}
    user: ${env:PG_USER}
    password: ${env:PG_PASSWORD}

jobs:
  sales:
    destination: lake
    source: s4
    defaults: &orders
      object: API_SALES_ORDER_SRV.A_SalesOrder
      columns: [SalesOrder, TotalNetAmount, TransactionCurrency, ChangeCounter, LastChangeDateTime]
      watermark: LastChangeDateTime
    tables:
      whole: {mode: full}
      orders: {}
      counted: {watermark: ChangeCounter}
      versions: {write: append}
      kept: {deletes: keep}
      reset: {}
      renamed:
        rename: {SalesOrder: OrderId, TotalNetAmount: Amount}
        types: {TotalNetAmount: "decimal(20,4)"}
      euros:
        where: TransactionCurrency = '${env:CURRENCY}'
        query: apikey=${env:GATEWAY_KEY}
      items:
        object: API_SALES_ORDER_SRV.A_SalesOrderItem
        columns: [NetAmount]
        watermark: {parent: orders, join: [SalesOrder]}
      facts: {object: ZORDERS_ODP_SRV.FactsOfZORDERS, columns: null, mode: changes}
  feed:
    destination: lake
    source: v4
    tables:
      orders: {object: SalesOrder, columns: [TotalNetAmount, ChangeCounter], mode: changes}
  shipping:
    destination: lake
    source: ecc
    tables:
      LIKP: {columns: [KUNNR, NETWR], watermark: [ERDAT, AEDAT]}
      LIPS: {columns: [LFIMG], watermark: {parent: LIKP, join: [VBELN]}}
  spend:
    destination: lake
    source: buying
    tables:
      requests: {object: RequestFactSystemView, mode: incremental, from: 2024-10-01, flatten: true}
  to_parquet: &files
    source: s4
    destination: parquet
    defaults: *orders
    tables: {whole: {mode: full}, versions: {write: append}}
  to_csv: {<<: *files, destination: csv}
  to_duckdb: &database
    source: s4
    destination: duckdb
    defaults: *orders
    tables: {whole: {mode: full}, orders: {}, versions: {write: append}}
  to_postgres: {<<: *database, destination: postgres}

models:
  business:
    destination: lake
    tables:
      Sale:
        from: sales.orders
        key: [SalesOrder]
        columns: {SalesOrder: SalesOrder, TotalNetAmount: TotalNetAmount, ChangeCounter: ChangeCounter}
