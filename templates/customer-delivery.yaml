description: Customers with their orders, deliveries and invoices

# The SAP tables that the model reads, as a new job would copy them.
job: deliveries
copy:
  KNA1: {mode: incremental}
  KNVV: {mode: incremental}
  LIKP: {mode: incremental}
  LIPS: {mode: incremental}
  VBAK: {mode: incremental}
  VBAP: {mode: incremental}
  VBRK: {mode: incremental}
  ADR6: {mode: incremental}
  T077X: {mode: incremental}
  TCURX: {mode: incremental}

# Identifiers stay text, since SAP allows letters in them. A relationship between two SAP tables is
# not enforced: they are read at different moments, and archived at different ages.
tables:
  Party:
    description: A person or organisation that the business deals with
    from: KNA1
    key: [ClientId, PartyId]
    columns:
      ClientId: KNA1.MANDT
      PartyId: KNA1.KUNNR
      PartyName: KNA1.NAME1

  CustomerType:
    description: An account group that has customers
    from: KNA1
    joins:
      T077X:
        table: T077X
        using: [MANDT, KTOKD]
        on: T077X.SPRAS = 'E'
    aggregate: true
    key: [ClientId, CustomerTypeId]
    columns:
      ClientId: KNA1.MANDT
      CustomerTypeId: KNA1.KTOKD
      CustomerTypeName: T077X.TXT30

  Customer:
    description: A party that buys or receives goods
    from: KNA1
    key: [ClientId, CustomerId]
    columns:
      ClientId: KNA1.MANDT
      CustomerId: KNA1.KUNNR
      CustomerTypeId: KNA1.KTOKD
      PartyId: KNA1.KUNNR
      VendorId:
        value: nullif(KNA1.LIFNR, '')
        description: Set if the customer is also a vendor
      CustomerEstablishedDate: {value: KNA1.ERDAT, type: date}
    relationships:
      CustomerType: {columns: [ClientId, CustomerTypeId]}
      Party: {columns: [ClientId, PartyId]}

  CustomerName:
    description: The name in a customer's master record
    from: KNA1
    key: [ClientId, CustomerId]
    columns:
      ClientId: KNA1.MANDT
      CustomerId: KNA1.KUNNR
      CustomerNameId: KNA1.NAME1
      CustomerNameNote: nullif(KNA1.NAME2, '')
    relationships:
      Customer: {columns: [ClientId, CustomerId]}

  CustomerLocation:
    description: The address in a customer's master record
    from: KNA1
    key: [ClientId, CustomerId]
    columns:
      ClientId: KNA1.MANDT
      CustomerId: KNA1.KUNNR
      LocationId: nullif(KNA1.ADRNR, '')
      Street: KNA1.STRAS
      PostalCode: KNA1.PSTLZ
      City: KNA1.ORT01
      CountryCode: KNA1.LAND1
    relationships:
      Customer: {columns: [ClientId, CustomerId]}

  CustomerTelephoneNumber:
    description: The first telephone number of each customer that has one
    from: KNA1
    where: KNA1.TELF1 <> ''
    key: [ClientId, CustomerId]
    columns:
      ClientId: KNA1.MANDT
      CustomerId: KNA1.KUNNR
      LocationId: nullif(KNA1.ADRNR, '')
      TelephoneNumber: KNA1.TELF1
    relationships:
      Customer: {columns: [ClientId, CustomerId]}

  CustomerEmail:
    description: One row for each e-mail address of a customer, without those of its contact persons
    from: KNA1
    joins:
      ADR6:
        table: ADR6
        on: ADR6.CLIENT = KNA1.MANDT AND ADR6.ADDRNUMBER = KNA1.ADRNR AND ADR6.PERSNUMBER = ''
        type: inner
        allow: [multiply, drop]
    key: [ClientId, CustomerId, EmailSequenceNumber]
    columns:
      ClientId: KNA1.MANDT
      CustomerId: KNA1.KUNNR
      EmailSequenceNumber: {value: ADR6.CONSNUMBER, type: integer}
      EmailAddress: ADR6.SMTP_ADDR
      DefaultIndicator: ADR6.FLGDEFAULT = 'X'
    relationships:
      Customer: {columns: [ClientId, CustomerId]}

  Order:
    description: One row for each sales document, with what its deliveries say
    from: VBAK
    joins:
      LIPS:
        table: LIPS
        on: LIPS.MANDT = VBAK.MANDT AND LIPS.VGBEL = VBAK.VBELN
        allow: [multiply]
      LIKP:
        table: LIKP
        on: LIKP.MANDT = LIPS.MANDT AND LIKP.VBELN = LIPS.VBELN
      KNA1:
        table: KNA1
        on: KNA1.MANDT = LIKP.MANDT AND KNA1.KUNNR = LIKP.KUNNR
    aggregate: true
    key: [ClientId, OrderId]
    columns:
      ClientId: VBAK.MANDT
      OrderId: VBAK.VBELN
      OrderTypeId: VBAK.AUART
      DocumentCategory:
        value: VBAK.VBTYP
        description: C for an order. Quotations, contracts and returns have others
      CustomerId: nullif(VBAK.KUNNR, '')
      OrderDate: {value: VBAK.AUDAT, type: date}
      SalesOrganizationId: VBAK.VKORG
      DistributionChannelId: VBAK.VTWEG
      DivisionId: VBAK.SPART
      CurrencyCode: VBAK.WAERK
      NetAmount: true_amount(VBAK.NETWR, VBAK.WAERK)
      OrderActualDeliveryTimestamp:
        value: max(LIKP.HANDOVERDATE)
        type: date
        description: The day of the latest handover
      ShipmentToName:
        value: arg_max(KNA1.NAME1, LIKP.VBELN)
        description: Of the latest delivery
      WarehouseId:
        value: nullif(arg_max(LIKP.LGNUM, LIKP.VBELN), '')
        description: Of the latest delivery
    relationships:
      Customer: {columns: [ClientId, CustomerId], enforce: false}

  OrderLine:
    description: One row for each item of a sales document, with the dates of its earliest delivery
    from: VBAP
    joins:
      LIPS:
        table: LIPS
        on: LIPS.MANDT = VBAP.MANDT AND LIPS.VGBEL = VBAP.VBELN AND LIPS.VGPOS = VBAP.POSNR
        allow: [multiply]
      LIKP:
        table: LIKP
        on: LIKP.MANDT = LIPS.MANDT AND LIKP.VBELN = LIPS.VBELN
    aggregate: true
    key: [ClientId, OrderId, OrderLineNumber]
    columns:
      ClientId: VBAP.MANDT
      OrderId: VBAP.VBELN
      OrderLineNumber: {value: VBAP.POSNR, type: integer}
      ItemSku: VBAP.MATNR
      Quantity: VBAP.KWMENG
      UnitOfMeasure: VBAP.VRKME
      CurrencyCode: VBAP.WAERK
      NetAmount: true_amount(VBAP.NETWR, VBAP.WAERK)
      PlannedDeliveryDate: {value: min(LIKP.LFDAT), type: date}
      PlannedPickDate: {value: min(LIKP.KODAT), type: date}
    relationships:
      Order: {columns: [ClientId, OrderId], enforce: false}

  Shipment:
    description: One row for each delivery. Its plant, channel and division are its first item's
    from: LIKP
    joins:
      LIPS: {table: LIPS, using: [MANDT, VBELN], first: POSNR}
      KNA1: {table: KNA1, using: [MANDT, KUNNR]}
      KNVV:
        table: KNVV
        using: [MANDT, KUNNR, VKORG]
        on: KNVV.VTWEG = LIPS.VTWEG AND KNVV.SPART = LIPS.SPART
    key: [ClientId, ShipmentId]
    columns:
      ClientId: LIKP.MANDT
      ShipmentId: LIKP.VBELN
      ShipmentTypeId: LIKP.LFART
      ConsigneeCustomerAccountId: nullif(LIKP.KUNNR, '')
      ConsigneePartyId: nullif(LIKP.KUNNR, '')
      ConsigneeName: KNA1.NAME1
      ConsigneeLocationId: nullif(KNA1.ADRNR, '')
      ConsignorPartyId: {value: LIPS.WERKS, description: The delivering plant}
      ChannelId: {value: LIPS.WERKS, description: The delivering plant}
      OriginationWarehouseId: nullif(LIKP.LGNUM, '')
      SalesOrganizationId: LIKP.VKORG
      DistributionChannelId: LIPS.VTWEG
      DivisionId: LIPS.SPART
      PlannedDeliveryDate: {value: LIKP.LFDAT, type: date}
      GoodsIssueDate: {value: LIKP.WADAT_IST, type: date}
      AutomaticProofOfDeliveryRequiredIndicator:
        value: KNVV.PODKZ = 'X'
        description: Null if the consignee has no data for the sales area
      AutomaticProofOfDeliveryPodIssuedTimestamp:
        value: LIKP.PODAT
        type: date
        description: The day of the proof of delivery
      CurrencyCode: LIKP.WAERK
      NetAmount: true_amount(LIKP.NETWR, LIKP.WAERK)
    relationships:
      Customer: {columns: [ClientId, ConsigneeCustomerAccountId], enforce: false}

  ShipmentItem:
    description: One row for each delivery item
    from: LIPS
    joins:
      LIKP: {table: LIKP, using: [MANDT, VBELN]}
    key: [ClientId, ShipmentId, LineNumber]
    columns:
      ClientId: LIPS.MANDT
      ShipmentId: LIPS.VBELN
      LineNumber: {value: LIPS.POSNR, type: integer}
      ItemSku: LIPS.MATNR
      ItemDescription: LIPS.ARKTX
      PlantId: LIPS.WERKS
      Quantity: LIPS.LFIMG
      UnitOfMeasure: LIPS.VRKME
      OrderId: nullif(LIPS.VGBEL, '')
      OrderLineNumber: {value: "nullif(LIPS.VGPOS, '000000')", type: integer}
      PlannedDeliveryDate: {value: LIKP.LFDAT, type: date}
      CurrencyCode: LIKP.WAERK
      NetAmount: true_amount(LIPS.NETWR, LIKP.WAERK)
    relationships:
      Shipment: {columns: [ClientId, ShipmentId], enforce: false}
      OrderLine: {columns: [ClientId, OrderId, OrderLineNumber], enforce: false}

  Invoice:
    description: One row for each billing document. Credit memos and cancellations are positive too
    from: VBRK
    joins:
      KNA1:
        table: KNA1
        on: KNA1.MANDT = VBRK.MANDT AND KNA1.KUNNR = VBRK.KUNRG
    key: [ClientId, InvoiceId]
    columns:
      ClientId: VBRK.MANDT
      InvoiceId: VBRK.VBELN
      InvoiceTypeId: VBRK.FKART
      DocumentCategory:
        value: VBRK.VBTYP
        description: M for an invoice. Credit memos and pro forma invoices have others
      InvoiceDate: {value: VBRK.FKDAT, type: date}
      CustomerId: {value: "nullif(VBRK.KUNRG, '')", description: The payer}
      InvoiceToLocationId: {value: "nullif(KNA1.ADRNR, '')", description: The payer's address}
      CancelledIndicator: VBRK.FKSTO = 'X'
      CurrencyCode: VBRK.WAERK
      NetAmount: true_amount(VBRK.NETWR, VBRK.WAERK)
      TaxAmount: true_amount(VBRK.MWSBK, VBRK.WAERK)
    relationships:
      Customer: {columns: [ClientId, CustomerId], enforce: false}
