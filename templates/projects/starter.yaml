# What spile copies, from where, and to where.
#
#   spile check               tests the connection
#   spile list s4 SALES       finds services, and `spile describe s4 SERVICE.Set` shows columns
#   spile add s4 SERVICE.Set  adds a table to this file
#   spile run                 copies
#   spile sql "SELECT count(*) FROM sales.A_SalesOrder"
#   spile schema              prints a JSON Schema of this file, for your editor

sources:
  s4:
    type: odata                    # v2 or v4; or c4c
    url: https://erp.example.com   # the system's root, or one service
    client: "100"
    user: EXTRACT
    password: ${env:S4_PASSWORD}   # or ${file:secrets/s4}
    # timezone: Europe/Berlin      # of dates and times that carry none
    # limits: {connections: 4}     # the most requests that the system sees at once

destinations:
  lake: {type: delta, path: lake}

jobs:
  sales:
    source: s4
    defaults: {service: API_SALES_ORDER_SRV}   # for all of this job's tables
    tables:
      # `incremental` reads only what changed, and spile chooses how. `full` replaces the table.
      A_SalesOrder: {mode: incremental}
      A_SalesOrderItem:
        mode: incremental
        # columns: [SalesOrder, SalesOrderItem, Material, NetAmount]
        # where: ProductionPlant = '1010'
