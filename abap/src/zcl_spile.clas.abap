"! Answers one request, whichever door it came through. A review of the add-on starts here.
CLASS zcl_spile DEFINITION PUBLIC FINAL CREATE PRIVATE.
  PUBLIC SECTION.
    "! Never fails: an error is a reply too.
    CLASS-METHODS answer
      IMPORTING request      TYPE xstring
      RETURNING VALUE(reply) TYPE xstring.
  PROTECTED SECTION.
  PRIVATE SECTION.
    CLASS-METHODS check_authority
      RAISING zcx_spile.

    "! The reply itself or, if the request wants it pushed, a receipt.
    CLASS-METHODS deliver
      IMPORTING request       TYPE REF TO zcl_spile_request
      RETURNING VALUE(result) TYPE xstring
      RAISING   zcx_spile.

    CLASS-METHODS dispatch
      IMPORTING request       TYPE REF TO zcl_spile_request
      RETURNING VALUE(result) TYPE xstring
      RAISING   zcx_spile.

    "! Makes the session's SELECTs see the rows that data aging has moved to history.
    CLASS-METHODS show_aged_rows.

    CLASS-METHODS hello
      RETURNING VALUE(result) TYPE xstring.

    CLASS-METHODS describe
      IMPORTING object        TYPE REF TO zcl_spile_object
      RETURNING VALUE(result) TYPE xstring.

    "! How many seconds the zone is ahead of UTC at a moment given as YYYYMMDDhhmmss.
    CLASS-METHODS utc_offset
      IMPORTING zone          TYPE ttzcu-tzonesys
                moment        TYPE string
      RETURNING VALUE(result) TYPE string.
ENDCLASS.


CLASS zcl_spile IMPLEMENTATION.
  METHOD answer.
    TRY.
        check_authority( ).
        reply = deliver( NEW zcl_spile_request( request ) ).
      CATCH zcx_spile INTO DATA(refusal).
        reply = zcl_spile_reply=>error( kind = refusal->kind message = refusal->message ).
      CATCH cx_root INTO DATA(error).
        " An undeclared exception arrives wrapped in CX_SY_NO_HANDLER.
        WHILE error->previous IS BOUND.
          error = error->previous.
        ENDWHILE.
        reply = zcl_spile_reply=>error( kind = `internal` message = error->get_text( ) ).
    ENDTRY.
  ENDMETHOD.

  METHOD check_authority.
    " SAP checks S_RFC only for RFC. Checking it here lets one authorisation guard both doors.
    AUTHORITY-CHECK OBJECT 'S_RFC'
      ID 'RFC_TYPE' FIELD 'FUGR' ID 'RFC_NAME' FIELD 'ZSPILE' ID 'ACTVT' FIELD '16'.
    IF sy-subrc <> 0.
      RAISE EXCEPTION TYPE zcx_spile
        EXPORTING
          kind    = `not_authorized`
          message = |User { sy-uname } may not use the add-on (S_RFC for function group ZSPILE)|.
    ENDIF.
  ENDMETHOD.

  METHOD deliver.
    DATA(target) = request->fields( `push` ).
    IF target IS INITIAL.
      result = dispatch( request ).
    ELSE.
      " The place is checked before any row is read.
      DATA(push) = NEW zcl_spile_push( target ).
      result = dispatch( request ).
      IF result <> zcl_spile_reply=>same( ).
        result = push->upload( result ).
      ENDIF.
    ENDIF.
  ENDMETHOD.

  METHOD dispatch.
    IF request->fields( `aged` ) IS NOT INITIAL.
      show_aged_rows( ).
    ENDIF.
    CASE request->operation.
      WHEN `hello`.
        request->allow( `push` ).
        result = hello( ).
      WHEN `search`.
        result = NEW zcl_spile_search( request )->run( ).
      WHEN `describe`.
        request->allow( `object` ).
        result = describe( NEW zcl_spile_object( request->text( `object` ) ) ).
      WHEN `count`.
        result = NEW zcl_spile_rows( request )->count( ).
      WHEN `boundary`.
        result = NEW zcl_spile_rows( request )->boundary( ).
      WHEN `groups`.
        result = NEW zcl_spile_totals( request )->groups( ).
      WHEN `extent`.
        result = NEW zcl_spile_totals( request )->extent( ).
      WHEN `read`.
        result = NEW zcl_spile_rows( request )->read( ).
      WHEN OTHERS.
        RAISE EXCEPTION TYPE zcx_spile
          EXPORTING message = |The add-on has no operation '{ request->operation }'|.
    ENDCASE.
  ENDMETHOD.

  METHOD show_aged_rows.
    DATA control TYPE REF TO object.

    " A static call would not compile on a release that lacks the class.
    DATA(class_name) = `CL_ABAP_SESSION_TEMPERATURE`.
    TRY.
        CALL METHOD (class_name)=>('GET_SESSION_CONTROL') RECEIVING rt_session_control = control.
      CATCH cx_sy_dyn_call_illegal_class.
        " Such a release ages no rows.
        RETURN.
    ENDTRY.
    CALL METHOD control->('SET_COLD').
  ENDMETHOD.

  METHOD hello.
    DATA stamp TYPE timestampl.
    DATA zone TYPE ttzcu-tzonesys.

    GET TIME STAMP FIELD stamp.
    DATA(now) = substring( val = |{ stamp }| len = 14 ).
    SELECT SINGLE tzonesys FROM ttzcu INTO @zone. "#EC CI_SUBRC

    DATA(reply) = NEW zcl_spile_reply( ).
    reply->add( VALUE #( ( `system` ) ( |{ sy-sysid }| ) ) ).
    reply->add( VALUE #( ( `client` ) ( |{ sy-mandt }| ) ) ).
    reply->add( VALUE #( ( `release` ) ( |{ sy-saprl }| ) ) ).
    reply->add( VALUE #( ( `user` ) ( |{ sy-uname }| ) ) ).
    reply->add( VALUE #( ( `can` ) ( `digest` ) ( `groups` ) ( `aged` ) ) ).
    reply->add( VALUE #( ( `clock` ) ( now ) ) ).
    reply->add( VALUE #( ( `zone` ) ( |{ zone }| )
                         ( utc_offset( zone = zone moment = now ) )
                         ( utc_offset( zone = zone moment = |{ now(4) }0115120000| ) )
                         ( utc_offset( zone = zone moment = |{ now(4) }0715120000| ) ) ) ).
    result = reply->finish( ).
  ENDMETHOD.

  METHOD utc_offset.
    DATA stamp TYPE timestamp.
    DATA: utc_date TYPE d, utc_time TYPE t.

    stamp = moment.
    utc_date = moment(8).
    utc_time = moment+8(6).
    DATA(date) = utc_date.
    DATA(time) = utc_time.
    CONVERT TIME STAMP stamp TIME ZONE zone INTO DATE date TIME time.
    DATA(days) = CONV i( date ) - CONV i( utc_date ).
    result = |{ days * 86400 + CONV i( time ) - CONV i( utc_time ) }|.
  ENDMETHOD.

  METHOD describe.
    DATA(reply) = NEW zcl_spile_reply( ).
    reply->add( VALUE #( ( `object` ) ( |{ object->name }| ) ( object->kind ) ( object->label ) ) ).
    IF object->client_column IS NOT INITIAL.
      reply->add( VALUE #( ( `client` ) ( |{ object->client_column }| ) ) ).
    ENDIF.
    IF object->kind = `cds` AND zcl_spile_object=>applies_access_control( ) = abap_false.
      reply->add( VALUE #( ( `unguarded` ) ) ).
    ENDIF.
    LOOP AT object->columns INTO DATA(column).
      reply->add( VALUE #( ( `column` )
                           ( |{ column-fieldname }| )
                           ( |{ column-datatype }| )
                           ( |{ CONV i( column-leng ) }| )
                           ( |{ CONV i( column-decimals ) }| )
                           ( COND #( WHEN column-keyflag = abap_true THEN `1` ELSE `0` ) )
                           ( |{ column-domname }| )
                           ( |{ column-convexit }| )
                           ( |{ column-reftable }| )
                           ( |{ column-reffield }| )
                           ( |{ column-fieldtext }| ) ) ).
    ENDLOOP.
    result = reply->finish( count = |{ lines( object->columns ) }| ).
  ENDMETHOD.
ENDCLASS.
