#include "fit/variables_tests.h"

#include "engine/policy.h"
#include "fit/residual_tests.h"
#include "numeric/dense.h"

#include <string.h>

/* In usual errors. A reading so far off is not trusted to predict others; whether it is named is
 * decided later. */
#define UNTRUSTED 4.0

typedef struct {
    const kg_fit_call *call;
    kg_arena *arena;
    const krigo_model *stated, *fitted;
    const kg_wild_alone *alone;
    kg_problem problem;
    kg_detrended plain; /* with a censored reading's first guess, and not its pseudo-reading */
    kg_propagated latent;
    const kg_view *views;
    kg_residuals beside; /* from all other readings, with sds that suit the bulk */
    const bool *culprits;
    krigo_context *audits[KRIGO_MAX_VARIABLES];
} tester;

static krigo_status pose(tester *t) {
    krigo_context *context = t->call->context;
    kg_problem *problem = &t->problem;
    KG_TRY(kg_problem_new(context, t->arena, t->fitted, t->call->readings, problem));
    KG_TRY(kg_detrend(context, t->arena, problem->system.points.count, &problem->z, &t->plain));
    if (!problem->data) {
        return KRIGO_OK;
    }
    const kg_engine *engines[KG_ENGINE_LIST];
    KG_TRY(kg_engine_list(context, &problem->system, t->call->options, false, engines));
    return kg_settle(context, t->arena, t->fitted, engines, t->call->options, problem, &t->latent);
}

/* The scale of the bulk of the errors at these points, in their sds. NaN if memory runs out. */
static double bulk_at(kg_arena *arena, const kg_residuals *r, const size_t *points, size_t count) {
    double *standard = KG_NEW(arena, double, count);
    for (size_t k = 0; standard && k < count; k++) {
        standard[k] = r->errors[points ? points[k] : k] / r->sds[points ? points[k] : k];
    }
    return standard ? kg_bulk_of(count, standard).scale : NAN;
}

/* A fit makes room for a slip in its variable's noise, so the model's own sds would hide it. */
static krigo_status predict_beside(tester *t) {
    KG_TRY(kg_joint_residuals(t->call->context, t->arena, t->views->trials, KG_FROM_OTHER_READINGS,
                              SIZE_MAX, NULL, &t->beside));
    kg_as_normal_scores(t->call->context, &t->latent, true, &t->beside);
    for (const kg_view *view = t->views; view < t->views + t->fitted->variables->count; view++) {
        const size_t n = view->system.points.count;
        const double bulk = bulk_at(t->arena, &t->beside, view->points, n);
        for (size_t k = 0; k < n; k++) {
            t->beside.sds[view->points[k]] *= bulk;
        }
    }
    return kg_allocated(t->call->context, t->arena);
}

/* A slip in one cell shows best beside the rest of its row, and a row that is wild as a whole
 * beside the other sites. */
static krigo_status gather_evidence(const tester *t, const kg_view *view, kg_joint_evidence *e) {
    krigo_context *context = t->call->context;
    const size_t n = view->system.points.count;
    *e = (kg_joint_evidence){view,
                             t->fitted->variables->count,
                             t->beside.count,
                             t->culprits,
                             {0},
                             {n, KG_NEW(t->arena, double, n), KG_NEW(t->arena, double, n)}};
    KG_TRY(
        kg_view_residuals(context, t->arena, view, KG_FROM_OTHER_SITES, t->culprits, &e->left_out));
    const double bulk = bulk_at(t->arena, &e->left_out, NULL, n);
    KG_TRY(kg_allocated(context, t->arena));
    for (size_t k = 0; k < n; k++) {
        const double error = view->unit * t->beside.errors[view->points[k]];
        const double sd = view->unit * t->beside.sds[view->points[k]] / bulk;
        const bool telling = t->culprits && t->culprits[view->points[k]] &&
                             fabs(error / sd) > fabs(e->left_out.errors[k] / e->left_out.sds[k]);
        e->witness.errors[k] = telling ? error : e->left_out.errors[k];
        e->witness.sds[k] = telling ? sd : e->left_out.sds[k];
    }
    return KRIGO_OK;
}

/* As much of the variable's own problem as the tests read. Its y has lost its trend, which *sd is
 * about; the level that errors are held against gets that back. */
static krigo_status own_problem(const tester *t, const kg_view *view, kg_problem *own, double *sd) {
    const kg_problem *joint = &t->problem;
    const size_t n = view->system.points.count, all = t->plain.count;
    const size_t terms = joint->trend.count / t->fitted->variables->count;
    double *z = KG_NEW(t->arena, double, (n * (terms + 1)));
    size_t *origin = KG_NEW(t->arena, size_t, n);
    const kg_datum *data = kg_data_gather(t->arena, joint->data, view->points, n);
    KG_TRY(kg_allocated(t->call->context, t->arena));
    double *y = z + n * terms;
    bool censored = false;
    for (size_t k = 0; k < n; k++) {
        y[k] = view->unit * t->plain.z.values[view->points[k] + joint->trend.count * all];
        origin[k] = joint->origin[view->points[k]];
        censored |= data && kg_is_censored(&data[k]);
    }
    *sd = kg_norm(n, y) / sqrt((double)(n - terms));
    for (size_t k = 0; k < n * joint->trend.count; k++) {
        y[k % n] += view->unit * t->plain.offset[k / n] *
                    t->plain.z.values[view->points[k % n] + k / n * all];
    }
    *own = (kg_problem){.system = view->system,
                        .trend.count = terms,
                        .z = {terms + 1, z, NULL},
                        .data = censored ? data : NULL,
                        .response = joint->response,
                        .origin = origin,
                        .lines = joint->lines};
    return KRIGO_OK;
}

static krigo_status test_one(tester *t, size_t v, kg_spread_rule *rule) {
    krigo_context *context = t->call->context;
    const krigo_model *stated = t->stated->variables->each[v];
    kg_joint_evidence evidence;
    kg_problem own;
    kg_examination exam = {.spec = &stated->spec,
                           .problem = &own,
                           .values = t->call->readings->values,
                           .powered = kg_power_is_open(stated),
                           .transformed = t->fitted->variables->each[v]->observation->scale,
                           .joint = &evidence};
    KG_TRY(gather_evidence(t, &t->views[v], &evidence));
    KG_TRY(own_problem(t, &t->views[v], &own, &exam.sd));
    for (size_t k = 0; k < own.system.points.count; k++) {
        exam.powered &= exam.values[own.origin[k]] >= 0;
    }
    krigo_context *audit = t->audits[v] = krigo_context_new(&context->settings);
    if (!audit) {
        return kg_out_of_memory(context);
    }
    krigo_progress_join(audit, context);
    kg_wildness wild = {0};
    const krigo_status status = kg_test_residuals(audit, &exam, rule, &wild);
    for (size_t k = 0; wild.worst > 0 && k < evidence.witness.count; k++) {
        if (own.origin[k] == wild.row && evidence.witness.sds[k] != evidence.left_out.sds[k]) {
            kg_note(
                audit, "readings_wild",
                "The reading on %s disagrees with the rest of its row, so check those cells too.",
                kg_row_name(own.lines, wild.row).text);
        }
    }
    if (wild.worst == 0 && t->alone[v].worst > 0) {
        kg_note(audit, "readings_wild",
                "The reading on %s (%.6g) lies far from what the others predict, by %.0f times the "
                "usual "
                "error. Correct or remove it if it is a mistake.",
                t->alone[v].row.text, t->alone[v].value, t->alone[v].worst);
    }
    return status == KRIGO_OK ? status
                              : KG_REFUSE(context, status, NULL, "%s", krigo_message(audit));
}

/* A check's passes are not heard beside its warnings. */
static bool has_said(const krigo_context *audit, const krigo_statement *said) {
    bool found = false;
    for (size_t f = 0; f < krigo_finding_count(audit); f++) {
        const krigo_finding finding = krigo_finding_at(audit, f);
        found |= finding.verdict == said->verdict && strstr(finding.message, said->sentence);
    }
    return found;
}

/* What several have in common is said once, for the first. */
static void relay(const tester *t, size_t v, const char *check, krigo_statement said) {
    const krigo_model_spec *spec = &t->fitted->spec;
    unsigned among = 0;
    for (size_t u = 0; u < spec->variable_count; u++) {
        among |= (unsigned)has_said(t->audits[u], &said) << u;
    }
    if (among % (2U << v) != 1U << v) {
        return;
    }
    char sentence[KG_MESSAGE_SIZE] = "";
    kg_append_variables(spec, among, sentence, sizeof sentence);
    kg_append(sentence, sizeof sentence, "%s", said.sentence);
    said.sentence = sentence;
    krigo_add_statement(t->call->context, check, &said);
}

static void relay_all(const tester *t, size_t v, krigo_verdict verdict) {
    for (size_t f = 0; f < krigo_finding_count(t->audits[v]); f++) {
        const krigo_finding finding = krigo_finding_at(t->audits[v], f);
        for (size_t k = 0; finding.verdict == verdict && k < finding.statement_count; k++) {
            relay(t, v, finding.name, finding.statements[k]);
        }
    }
}

static krigo_status test_all(tester *t, kg_spread_rule *rules) {
    krigo_context *context = t->call->context;
    const size_t m = t->fitted->variables->count;
    kg_mute(context);
    const krigo_status status = pose(t);
    kg_unmute(context);
    if (status != KRIGO_OK) {
        return KG_REFUSE(context, status, KG_VALIDITY, "%s", krigo_message(context));
    }
    KG_TRY(kg_views_new(context, t->arena, t->fitted, &t->problem, &t->latent, &t->views));
    KG_TRY(predict_beside(t));
    KG_TRY(
        kg_find_culprits(context, t->arena, t->views->trials, &t->beside, UNTRUSTED, &t->culprits));
    for (size_t v = 0; v < m; v++) {
        KG_TRY(test_one(t, v, &rules[v]));
    }
    for (size_t v = 0; v < m; v++) {
        relay_all(t, v, KRIGO_WARN);
    }
    for (size_t v = 0; v < m; v++) {
        relay_all(t, v, KRIGO_PASS);
    }
    return KRIGO_OK;
}

krigo_status kg_test_variables(const kg_fit_call *call, const krigo_model *stated,
                               const krigo_model *fitted, const kg_wild_alone *alone,
                               kg_spread_rule *rules) {
    kg_arena scratch = {0};
    tester t = {
        .call = call, .arena = &scratch, .stated = stated, .fitted = fitted, .alone = alone};
    const krigo_status status = test_all(&t, rules);
    for (size_t v = 0; v < KRIGO_MAX_VARIABLES; v++) {
        krigo_context_free(t.audits[v]);
    }
    kg_arena_free(&scratch);
    return status;
}
