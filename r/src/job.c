/* A job: the library's context, its audit, its refusals, and interrupts. */
#include "bridge.h"

#include <R_ext/RS.h>
#include <R_ext/Utils.h>
#include <setjmp.h>
#include <string.h>

r_job *r_job_of(SEXP handle) {
    r_job *job = R_ExternalPtrAddr(handle);
    if (!job) {
        Rf_error("The job is closed.");
    }
    return job;
}

r_owned *r_own(r_job *job) {
    r_owned *owned = R_Calloc(1, r_owned);
    owned->next = job->owned;
    return job->owned = owned;
}

static void hold(void *back, Rboolean jumping) {
    if (jumping) {
        longjmp(*(jmp_buf *)back, 1);
    }
}

bool r_shelter(r_job *job, SEXP (*work)(void *), void *data) {
    jmp_buf back;
    if (job->leaving) {
        return false;
    }
    if (setjmp(back)) {
        job->leaving = true;
        return false;
    }
    R_UnwindProtect(work, data, hold, &back, R_ExternalPtrProtected(job->handle));
    return true;
}

static SEXP check_interrupt(void *data) {
    (void)data;
    R_CheckUserInterrupt();
    return R_NilValue;
}

static bool go_on(void *job, const char *stage, double fraction) {
    (void)stage;
    (void)fraction;
    return r_shelter(job, check_interrupt, NULL);
}

static const char *worded(const r_job *job, const char *message, krigo_verdict verdict) {
    static const char refit[] = " `model` settles the kernel, noise, trend and transform: to "
                                "change one, fit anew without it.";
    static const char *const own[] = {"--value a,b", "`cbind(a, b) ~ 1`", "--covariates",
                                      "terms in the formula", NULL};
    static const krigo_wording wording = {.assign = " = ", .quote = "\"", .mark = "`", .own = own};
    const size_t length = krigo_reword(message, &wording, NULL, 0);
    char *text = R_NEW(char, length + sizeof refit);
    krigo_reword(message, &wording, text, length + 1);
    if (job->model_given && verdict >= KRIGO_WARN && krigo_cure_changes_model(message)) {
        memcpy(text + length, refit, sizeof refit);
    }
    return text;
}

void r_require(r_job *job, krigo_status status) {
    if (job->leaving) {
        job->leaving = false;
        R_ContinueUnwind(R_ExternalPtrProtected(job->handle));
    }
    if (status == KRIGO_OK) {
        return;
    }
    SEXP refusal = PROTECT(r_list());
    size_t length = 0;
    const double *witness = krigo_witness(job->context, &length);
    r_put_text(refusal, "status", krigo_status_name(status));
    r_put_text(refusal, "message", worded(job, krigo_message(job->context), KRIGO_FAIL));
    if (witness) {
        r_put_numbers(refusal, "witness", length, witness);
    }
    SEXP told = PROTECT(r_return(refusal));
    SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("krigo"))));
    Rf_eval(PROTECT(Rf_lang3(Rf_install("refuse_job"), job->handle, told)), package);
    Rf_error("A refusal was passed over.");
}

void r_put_refusal(r_job *job, SEXP list, krigo_status status) {
    const bool refused = status == KRIGO_INVALID_INPUT;
    r_require(job, refused ? KRIGO_OK : status);
    r_put_text(list, "refusal",
               refused ? worded(job, krigo_message(job->context), KRIGO_FAIL) : NULL);
}

SEXP call_close_job(SEXP handle) {
    r_job *job = R_ExternalPtrAddr(handle);
    R_ClearExternalPtr(handle);
    while (job && job->owned) {
        r_owned *owned = job->owned;
        job->owned = owned->next;
        krigo_model_free(owned->model);
        krigo_variogram_free(owned->variogram);
        krigo_design_free(owned->design);
        krigo_free(owned->text);
        R_Free(owned);
    }
    if (job) {
        krigo_context_free(job->context);
        R_Free(job);
    }
    return R_NilValue;
}

static void finalize(SEXP handle) { call_close_job(handle); }

SEXP call_open_job(SEXP settings) {
    SEXP handle = PROTECT(R_MakeExternalPtr(NULL, R_NilValue, PROTECT(R_MakeUnwindCont())));
    R_RegisterCFinalizer(handle, finalize);
    r_job *job = R_Calloc(1, r_job);
    R_SetExternalPtrAddr(handle, job);
    job->handle = handle;
    job->model_given = r_flag(settings, "model_given");
    job->context = krigo_context_new(&(krigo_settings){.threads = (int)r_count(settings, "threads"),
                                                       .seed = (uint64_t)r_number(settings, "seed"),
                                                       .tolerance = r_number(settings, "tolerance"),
                                                       .progress = go_on,
                                                       .progress_data = job});
    if (!job->context) {
        Rf_error("%s", krigo_message(NULL));
    }
    UNPROTECT(2);
    return handle;
}

/* One row a statement, and one for each finding that has none. */
SEXP call_audit(SEXP handle) {
    const r_job *job = r_job_of(handle);
    size_t most = 0, count = 0;
    for (size_t f = 0; f < krigo_finding_count(job->context); f++) {
        most += krigo_finding_at(job->context, f).statement_count + 1;
    }
    const char **names = R_NEW(const char *, most), **verdicts = R_NEW(const char *, most);
    const char **codes = R_NEW(const char *, most), **messages = R_NEW(const char *, most);
    for (size_t f = 0; f < krigo_finding_count(job->context); f++) {
        const krigo_finding found = krigo_finding_at(job->context, f);
        const krigo_statement none = {found.code, found.verdict, found.message};
        for (size_t k = 0; k == 0 || k < found.statement_count; k++, count++) {
            const krigo_statement *said = found.statement_count ? &found.statements[k] : &none;
            names[count] = found.name;
            verdicts[count] = krigo_verdict_name(said->verdict);
            codes[count] = said->code;
            messages[count] = worded(job, said->sentence, said->verdict);
        }
    }
    SEXP audit = PROTECT(r_list());
    r_put_texts(audit, "finding", count, names);
    r_put_texts(audit, "verdict", count, verdicts);
    r_put_texts(audit, "code", count, codes);
    r_put_texts(audit, "message", count, messages);
    return r_return(audit);
}

SEXP call_note(SEXP handle, SEXP code, SEXP sentence) {
    krigo_note_code(r_job_of(handle)->context, r_text(code), r_text(sentence));
    return R_NilValue;
}
