#include "bridge.h"

#include <R_ext/Rdynload.h>

void R_init_krigo(DllInfo *library);

void R_init_krigo(DllInfo *library) {
    static const R_CallMethodDef entries[] = {
#define R_ENTRY(name, count) {#name, (DL_FUNC)(void (*)(void))call_##name, count},
#include "entries.h"
        {NULL, NULL, 0}};
    R_registerRoutines(library, NULL, entries, NULL, NULL);
    R_useDynamicSymbols(library, FALSE);
    R_forceSymbols(library, TRUE);
}
