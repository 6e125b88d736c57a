/* R's vectors and lists from the library's results. */
#include "bridge.h"

#include <math.h>

/* A list in the making is a pairlist behind an empty first cell. */
SEXP r_list(void) { return Rf_cons(R_NilValue, R_NilValue); }

SEXP r_put(SEXP list, const char *name, SEXP value) {
    while (CDR(list) != R_NilValue) {
        list = CDR(list);
    }
    SEXP cell = SETCDR(list, Rf_cons(value, R_NilValue));
    SET_TAG(cell, Rf_install(name));
    return value;
}

/* The library's NaN is R's NA. */
SEXP r_return(SEXP list) {
    for (SEXP cell = CDR(list); cell != R_NilValue; cell = CDR(cell)) {
        double *values = Rf_isReal(CAR(cell)) ? REAL(CAR(cell)) : NULL;
        for (R_xlen_t i = 0, count = values ? XLENGTH(CAR(cell)) : 0; i < count; i++) {
            values[i] = isnan(values[i]) ? NA_REAL : values[i];
        }
    }
    SEXP result = Rf_coerceVector(CDR(list), VECSXP);
    UNPROTECT(1);
    return result;
}

SEXP r_char(const char *text) { return text ? Rf_mkCharCE(text, CE_UTF8) : NA_STRING; }

void r_put_number(SEXP list, const char *name, double value) {
    r_put(list, name, Rf_ScalarReal(value));
}

void r_put_flag(SEXP list, const char *name, bool value) {
    r_put(list, name, Rf_ScalarLogical(value));
}

void r_put_text(SEXP list, const char *name, const char *text) {
    r_put_texts(list, name, 1, text ? &text : NULL);
}

void r_put_texts(SEXP list, const char *name, size_t count, const char *const *texts) {
    SEXP column = r_put(list, name, texts ? Rf_allocVector(STRSXP, (R_xlen_t)count) : R_NilValue);
    for (size_t i = 0; texts && i < count; i++) {
        SET_STRING_ELT(column, (R_xlen_t)i, r_char(texts[i]));
    }
}

double *r_put_numbers(SEXP list, const char *name, size_t count, const double *values) {
    double *column = REAL(r_put(list, name, Rf_allocVector(REALSXP, (R_xlen_t)count)));
    for (size_t i = 0; i < count; i++) {
        column[i] = values ? values[i] : NAN;
    }
    return column;
}

SEXP r_from_indices(size_t count, const size_t *indices) {
    SEXP values = Rf_allocVector(INTSXP, (R_xlen_t)count);
    for (size_t i = 0; i < count; i++) {
        INTEGER(values)[i] = indices[i] == SIZE_MAX ? NA_INTEGER : (int)indices[i] + 1;
    }
    return values;
}

SEXP r_from_flags(size_t count, const bool *flags) {
    SEXP values = Rf_allocVector(LGLSXP, (R_xlen_t)count);
    for (size_t i = 0; i < count; i++) {
        LOGICAL(values)[i] = flags[i];
    }
    return values;
}

SEXP r_from_rows(size_t rows, size_t columns, const double *values) {
    SEXP matrix = Rf_allocMatrix(REALSXP, (int)rows, (int)columns);
    double *own = REAL(matrix);
    for (size_t i = 0; i < rows; i++) {
        for (size_t j = 0; j < columns; j++) {
            const double value = values[i * columns + j];
            own[j * rows + i] = isnan(value) ? NA_REAL : value;
        }
    }
    return matrix;
}
