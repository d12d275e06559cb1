# What spile copies, from where, and to where.
#
#   spile check               tests the connection
#   spile list s4 SALES       finds services, and `spile describe s4 SERVICE.Set` shows columns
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
      # With a watermark, later runs read only what changed. Without, each replaces the table.
      A_SalesOrder: {watermark: LastChangeDateTime}
      A_SalesOrderItem:
        watermark: {parent: A_SalesOrder, join: [SalesOrder]}
        # columns: [SalesOrder, SalesOrderItem, Material, NetAmount]
        # where: ProductionPlant = '1010'
