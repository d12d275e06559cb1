# How SAP's common tables change. docs/reference/recipes.md explains the keys.
#
# A column that a system lacks is left out when the recipe is used, so one entry serves ECC and
# S/4HANA. None of this has been tried on an SAP system; the rolling comparison finds what it misses.

# Financial accounting

BKPF:
  created: {date: CPUDT, time: CPUTM}
  changed: [AEDAT, UPDDT]
  change_documents: BELEG
  key: [3, BUKRS, BELNR, GJAHR]
  archiving: FI_DOCUMNT
BSEG:
  parents: &accounting {BKPF: [BUKRS, BELNR, GJAHR]}
  open_items:
    where: &open AUGBL = '' AND (KOART IN ('D', 'K') OR XOPVW = 'X')
    item: [BUKRS, BELNR, GJAHR, BUZEI]
    document: [BUKRS, BELNR, GJAHR]
    columns: [AUGBL, AUGDT, AUGCP, ZLSPR, ZLSCH, ZTERM, MANSP, MANST, MADAT]
    lists:
      - {table: BSID}
      - {table: BSIK}
      - {table: BSIS, where: XOPVW = 'X'}
      - {table: BSAD, cleared_on: AUGDT}
      - {table: BSAK, cleared_on: AUGDT}
      - {table: BSAS, cleared_on: AUGDT}
  archiving: FI_DOCUMNT
BSET: {parents: *accounting, archiving: FI_DOCUMNT}
# Rows leave on clearing and return on a reset. CPUDT is the document's date, and shows neither.
BSID: &open_partner_items {created: CPUDT, always_compare: true, max_delete: 100%}
BSIK: *open_partner_items
BSIS:
  parents: *accounting
  open_items:
    where: XOPVW = 'X'
    item: [BUKRS, BELNR, GJAHR, BUZEI]
    document: [BUKRS, BELNR, GJAHR]
    columns: [AUGBL, XOPVW]
    lists: [{table: BSIS, where: XOPVW = 'X'}]
  max_delete: 100%
# A reset takes rows away again, and a backdated clearing adds old ones. Counts find both.
BSAD: &cleared_items {created: CPUDT, changed: AUGDT, undated: true, archiving: FI_DOCUMNT}
BSAK: *cleared_items
BSAS: {changed: AUGDT, undated: true, archiving: FI_DOCUMNT}
ACDOCA:
  created: TIMESTAMP
  changed: LAST_CHANGE_DATETIME
  open_items:
    where: *open
    item: [RLDNR, RBUKRS, GJAHR, BELNR, DOCLN]
    document: [RLDNR, RBUKRS, GJAHR, BELNR]
    columns: [AUGBL, AUGDT, NETDT]
    lists: [{table: ACDOCA, where: *open}, {table: ACDOCA, cleared_on: AUGDT}]
FAGLFLEXA: {created: TIMESTAMP, archiving: FI_DOCUMNT}
# Totals change in place, and their time stamps are unreliable.
FAGLFLEXT: &totals {undated: true}
GLT0: *totals
COSP: *totals
COSS: *totals
COBK: {created: {date: CPUDT, time: CPUTM}}
COEP: {parents: {COBK: [KOKRS, BELNR]}}
ANLA: {created: ERDAT, changed: AEDAT, change_documents: ANLA}
ANLC: *totals
ANEP: *totals
SKA1: {created: ERDAT, changed: LAST_CHANGED_TS, change_documents: SACH, key: [KTOPL, SAKNR]}
SKAT: {change_documents: SACH, key: [KTOPL, SAKNR]}
SKB1: {created: ERDAT, changed: LAST_CHANGED_TS, change_documents: SACH, key: [4, SAKNR]}
CSKS: {created: ERSDA, change_documents: KOSTL, key: [KOKRS, KOSTL]}
CEPC: {created: ERSDA, undated: true}

# Sales

VBAK:
  created: {date: ERDAT, time: ERZET}
  changed: [AEDAT, UPD_TMSTMP]
  change_documents: VERKBELEG
  key: [VBELN]
  archiving: SD_VBAK
VBAP: {created: ERDAT, parents: &order {VBAK: [VBELN]}, archiving: SD_VBAK}
VBEP: {parents: *order, undated: true, archiving: SD_VBAK}
VBKD: {parents: *order, archiving: SD_VBAK}
VBPA: {parents: &sales_documents {VBAK: [VBELN], LIKP: [VBELN], VBRK: [VBELN]}}
# Follow-on documents set these statuses, and date nothing.
VBUK: {parents: *sales_documents, undated: true}
VBUP: {parents: *sales_documents, undated: true}
VBFA: {created: {date: ERDAT, time: ERZET}, changed: AEDAT}
KONV: &conditions {parents: {VBAK: [KNUMV], VBRK: [KNUMV], EKKO: [KNUMV]}, undated: true}
PRCD_ELEMENTS: *conditions
LIKP:
  created: {date: ERDAT, time: ERZET}
  changed: AEDAT
  change_documents: LIEFERUNG
  key: [VBELN]
  archiving: RV_LIKP
LIPS: {created: ERDAT, parents: {LIKP: [VBELN]}, archiving: RV_LIKP}
VBRK:
  created: {date: ERDAT, time: ERZET}
  changed: [AEDAT, CHANGED_ON]
  change_documents: FAKTBELEG
  key: [VBELN]
  archiving: SD_VBRK
VBRP: {created: ERDAT, parents: {VBRK: [VBELN]}, archiving: SD_VBRK}
KONH: {created: ERDAT, change_documents: COND_A, key: [KNUMH]}
KONP: {parents: {KONH: [KNUMH]}}

# Purchasing

# In EKKO and EKKN, AEDAT is the day of creation.
EKKO:
  created: AEDAT
  changed: LASTCHANGEDATETIME
  change_documents: EINKBELEG
  key: [EBELN]
  archiving: MM_EKKO
# EKPO-AEDAT moves with only some changes.
EKPO: {created: AEDAT, parents: &purchase_order {EKKO: [EBELN]}, archiving: MM_EKKO}
EKET: {parents: *purchase_order, undated: true, archiving: MM_EKKO}
EKKN: {created: AEDAT, parents: *purchase_order, archiving: MM_EKKO}
EKBE: {created: {date: CPUDT, time: CPUTM}, archiving: MM_EKKO}
# In EBAN, ERDAT is the day of the last change. Planning runs delete requisitions.
EBAN: {created: BADAT, changed: ERDAT, change_documents: BANF, key: [BANFN], max_delete: 100%}
RBKP:
  created: {date: CPUDT, time: CPUTM}
  changed: LASTCHANGEDATETIME
  change_documents: INCOMINGINVOICE
  key: [BELNR, GJAHR]
RSEG: {parents: {RBKP: [BELNR, GJAHR]}}

# Materials, stock and production

MKPF: {created: {date: CPUDT, time: CPUTM}, changed: AEDAT, archiving: MM_MATBEL}
MSEG: {created: CPUDT_MKPF, parents: {MKPF: [MBLNR, MJAHR]}, archiving: MM_MATBEL}
MATDOC: {created: {date: CPUDT, time: CPUTM}, changed: AEDAT, archiving: MM_MATBEL}
MARA: {created: ERSDA, changed: LAEDA, change_documents: MATERIAL, key: [MATNR]}
MAKT: &material {change_documents: MATERIAL, key: [MATNR]}
MARM: *material
MVKE: *material
# No stock quantity or value is dated.
MARC: &stock {change_documents: MATERIAL, key: [MATNR], undated: true}
MARD: {created: ERSDA, change_documents: MATERIAL, key: [MATNR], undated: true}
MBEW: *stock
MCHB: {created: ERSDA, changed: LAEDA, undated: true}
AUFK: {created: ERDAT, changed: {date: AEDAT, time: AEZEIT}}
AFKO: &production {parents: {AUFK: [AUFNR]}, undated: true}
AFPO: *production
RESB: {undated: true, max_delete: 100%}
JEST: {undated: true}

# Business partners

KNA1: &customer {created: ERDAT, change_documents: DEBI, key: [KUNNR]}
KNB1: *customer
KNVV: *customer
LFA1: &vendor {created: ERDAT, change_documents: KRED, key: [LIFNR]}
LFB1: *vendor
BUT000: {created: CRDAT, changed: CHDAT, change_documents: BUPA_BUP, key: [PARTNER]}
# The addresses of single documents get no change document.
ADRC: &address {change_documents: ADRESSE, key: [4, ADDRNUMBER], undated: true}
ADR6: *address

# The add-on's long texts. One that refers to another changes with that one, and leaves no date.

LONG_TEXTS:
  created: {date: TDFDATE, time: TDFTIME}
  changed: {date: TDLDATE, time: TDLTIME}
