"! Finds readable objects by name or description. It reads the dictionary only.
CLASS zcl_spile_search DEFINITION PUBLIC FINAL CREATE PUBLIC.
  PUBLIC SECTION.
    METHODS constructor
      IMPORTING request TYPE REF TO zcl_spile_request
      RAISING   zcx_spile.

    METHODS run
      RETURNING VALUE(result) TYPE xstring.
  PROTECTED SECTION.
  PRIVATE SECTION.
    CONSTANTS max_objects TYPE i VALUE 10000.
    CONSTANTS max_pattern TYPE i VALUE 60.

    TYPES: BEGIN OF ty_match,
             name  TYPE c LENGTH 40,
             class TYPE c LENGTH 8,
             label TYPE c LENGTH 60,
           END OF ty_match.

    DATA limit TYPE i.
    DATA language TYPE sy-langu.
    " SQL has no UPPER before release 7.51, so the usual spellings of the pattern are tried.
    DATA: given   TYPE string,
          lower   TYPE string,
          upper   TYPE string,
          capital TYPE string.
    DATA found TYPE STANDARD TABLE OF ty_match WITH EMPTY KEY.

    METHODS find_tables
      IMPORTING rows TYPE i.

    METHODS find_views
      IMPORTING rows TYPE i.

    METHODS find_entities
      IMPORTING rows TYPE i.
ENDCLASS.


CLASS zcl_spile_search IMPLEMENTATION.
  METHOD constructor.
    request->allow( `pattern limit` ).
    limit = request->number( text = request->text( `limit` ) maximum = max_objects ).
    given = zcl_spile_value=>like_pattern( request->text( `pattern` ) ).
    IF strlen( given ) > max_pattern.
      RAISE EXCEPTION TYPE zcx_spile
        EXPORTING message = |The pattern exceeds { max_pattern } characters|.
    ENDIF.
    language = sy-langu.
    lower = to_lower( given ).
    upper = to_upper( given ).
    DATA(head) = find_any_not_of( val = given sub = `%_` ) + 1.
    capital = to_upper( substring( val = given len = head ) ) &&
              substring( val = lower off = head ).
  ENDMETHOD.

  METHOD run.
    find_tables( limit + 1 ).
    find_views( limit + 1 ).
    find_entities( limit + 1 ).
    SORT found BY name.

    DATA(reply) = NEW zcl_spile_reply( ).
    LOOP AT found INTO DATA(entry) TO limit.
      DATA(kind) = SWITCH string( entry-class WHEN 'TRANSP' THEN `table` WHEN 'STOB' THEN `cds`
                                              ELSE to_lower( entry-class ) ).
      reply->add( VALUE #( ( `object` ) ( |{ entry-name }| ) ( kind ) ( |{ entry-label }| ) ) ).
    ENDLOOP.
    result = reply->finish( count = |{ nmin( val1 = limit val2 = lines( found ) ) }|
                            more  = xsdbool( lines( found ) > limit ) ).
  ENDMETHOD.

  METHOD find_tables.
    SELECT o~tabname AS name, o~tabclass AS class, t~ddtext AS label
      FROM dd02l AS o LEFT OUTER JOIN dd02t AS t
        ON t~tabname = o~tabname AND t~as4local = o~as4local AND t~ddlanguage = @language
      UP TO @rows ROWS
      APPENDING CORRESPONDING FIELDS OF TABLE @found
      WHERE o~as4local = 'A' AND o~tabclass IN ('TRANSP', 'POOL', 'CLUSTER')
        AND ( o~tabname LIKE @upper ESCAPE '#'
           OR t~ddtext LIKE @given ESCAPE '#' OR t~ddtext LIKE @lower ESCAPE '#'
           OR t~ddtext LIKE @upper ESCAPE '#' OR t~ddtext LIKE @capital ESCAPE '#' )
      ORDER BY o~tabname. "#EC CI_SUBRC
  ENDMETHOD.

  METHOD find_views.
    DATA(compatible) = zcl_spile_object=>compatibility_views( ).
    SELECT o~tabname AS name, o~tabclass AS class, t~ddtext AS label
      FROM dd02l AS o LEFT OUTER JOIN dd25t AS t
        ON t~viewname = o~tabname AND t~as4local = o~as4local AND t~ddlanguage = @language
      UP TO @rows ROWS
      APPENDING CORRESPONDING FIELDS OF TABLE @found
      WHERE o~as4local = 'A' AND o~tabclass = 'VIEW' AND o~viewclass IN ('D', 'P', 'X')
        AND ( o~tabname IN @compatible
           OR o~tabname NOT IN ( SELECT objectname FROM ddldependency WHERE state = 'A' ) )
        AND ( o~tabname LIKE @upper ESCAPE '#'
           OR t~ddtext LIKE @given ESCAPE '#' OR t~ddtext LIKE @lower ESCAPE '#'
           OR t~ddtext LIKE @upper ESCAPE '#' OR t~ddtext LIKE @capital ESCAPE '#' )
      ORDER BY o~tabname. "#EC CI_SUBRC
  ENDMETHOD.

  METHOD find_entities.
    SELECT o~objectname AS name, o~objecttype AS class, t~ddtext AS label
      FROM ddldependency AS o LEFT OUTER JOIN ddddlsrct AS t
        ON t~ddlname = o~ddlname AND t~as4local = 'A' AND t~ddlanguage = @language
      UP TO @rows ROWS
      APPENDING CORRESPONDING FIELDS OF TABLE @found
      WHERE o~state = 'A' AND o~objecttype = 'STOB'
        AND ( o~objectname LIKE @upper ESCAPE '#'
           OR t~ddtext LIKE @given ESCAPE '#' OR t~ddtext LIKE @lower ESCAPE '#'
           OR t~ddtext LIKE @upper ESCAPE '#' OR t~ddtext LIKE @capital ESCAPE '#' )
      ORDER BY o~objectname. "#EC CI_SUBRC
  ENDMETHOD.
ENDCLASS.
