/* What every page has: its style and order, the verdict, the checks and the command. */
#include "report/page.h"

#include <string.h>

enum { CHECKS = 5 };

static const char style[] =
    "*{box-sizing:border-box}\n"
    "html{-webkit-text-size-adjust:100%;print-color-adjust:exact;color-scheme:only light}\n"
    "body{max-width:60rem;margin:0 auto;padding:2rem 1rem;color:#1f2933;background:#fff;"
    "font:16px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "h1{font-size:2rem;line-height:1.2;margin:.1rem 0 1.2rem}\n"
    "h2{font-size:1.25rem;margin:2.4rem 0 .6rem;padding-bottom:.3rem;"
    "border-bottom:1px solid #cfd6dc;break-after:avoid}\n"
    "h3{font-size:1.05rem;margin:1.8rem 0 .4rem;break-after:avoid}h3+p{break-after:avoid}\n"
    "p{margin:.5rem 0}h2+p{break-after:avoid}\n"
    "header p,footer,.note,dt,th{color:#56626d}\n"
    ".note,footer{font-size:.9rem}footer{margin-top:2rem}\n"
    ".pass{--ink:#17693b;--wash:#e7f4ec}.warn{--ink:#845200;--wash:#fdf3d9}\n"
    ".fail{--ink:#ab2018;--wash:#fceae8}.skipped{--ink:#56626d;--wash:#eef1f3}\n"
    ".verdict{padding:.7rem 1.1rem;border-left:6px solid var(--ink);background:var(--wash)}\n"
    ".verdict{margin:1rem 0}.verdict strong{color:var(--ink)}.fail strong{font-size:1.2rem}\n"
    ".verdict ul{margin:.4rem 0;padding-left:1.2rem}.verdict li{margin:.4rem "
    "0;break-inside:avoid}\n"
    "#summary>p{font-size:1.08rem}#summary .figures div{background:#e9f1f9}\n"
    ".checks{list-style:none;margin:0;padding:0}\n"
    ".checks li{display:grid;grid-template-columns:5rem 15rem 1fr;gap:.2rem 1rem;"
    "align-items:baseline;padding:.35rem 0;break-inside:avoid}\n"
    ".checks li+li{border-top:1px solid #e9edf0}.checks p{margin:0;font-size:.9rem}\n"
    ".checks b{font-size:.9rem}.checks b::first-letter{text-transform:uppercase}a{color:inherit}\n"
    ".checks span{color:var(--ink);background:var(--wash);border-radius:1rem;text-align:center;"
    "font-size:.8rem;font-weight:600;padding:.1rem 0}\n"
    ".facts{display:grid;grid-template-columns:minmax(6.5rem,1fr) 5fr;gap:.3rem 1rem;margin:0}\n"
    "dd{margin:0}\n"
    ".figures{display:grid;grid-template-columns:repeat(auto-fit,minmax(9rem,1fr));gap:.6rem;"
    "margin:1rem 0;break-inside:avoid}\n"
    ".figures div{background:#f4f6f8;padding:.5rem .8rem;display:grid;"
    "align-content:space-between}\n"
    ".figures dt{font-size:.85rem}.figures dd{font-size:1.3rem;font-weight:600}\n"
    ".panels{display:grid;grid-template-columns:1fr 1fr;gap:.8rem 1.5rem;margin:1rem "
    "0;align-items:start}\n"
    ".three{grid-template-columns:1fr 1fr 1fr;gap:.5rem}\n"
    "img{width:100%;max-width:32rem;break-inside:avoid}\n"
    ".table{overflow-x:auto;margin:1rem 0}\n"
    "table{border-collapse:collapse;width:100%;font-size:.9rem;overflow-wrap:normal;"
    "font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.3rem .5rem;text-align:right;border-bottom:1px solid #e9edf0}\n"
    "th{font-weight:600;vertical-align:bottom}th:first-child,td:first-child,.text{text-align:left}"
    "\n"
    ".correlations{table-layout:fixed}.facts+p{margin-top:1rem}\n"
    "td+.text,th+.text{padding-left:1.5rem}\n"
    "tr{break-inside:avoid}\n"
    "code,pre{font:.88rem/1.5 ui-monospace,monospace}\n"
    "pre{white-space:pre-wrap;background:#f4f6f8;padding:.8rem 1rem;break-inside:avoid}\n"
    "@media screen and (max-width:44rem){body{padding-top:1rem}h1{font-size:1.5rem}"
    ".panels{grid-template-columns:1fr}.checks li{grid-template-columns:5rem 1fr}"
    ".facts{display:block}.facts dd{margin-bottom:.5rem}"
    ".checks p{grid-column:1/-1}table{font-size:.8rem}th,td{padding:.3rem}}\n"
    "@page{margin:16mm}\n"
    "@media print{html{font-size:12px}body{font-size:1rem;max-width:none;padding:0}"
    ".table{overflow:visible}.table:not(:has(thead)),.panels>*{break-inside:avoid}h2{margin-top:1."
    "6rem}"
    ".panels img{max-height:34rem;object-fit:contain;object-position:left "
    "top}a{text-decoration:none}}\n";

static const char *heading_of(const char *finding) {
    static const char *const headings[][2] = {{"target", "What is computed"},
                                              {"dimensions", "Do the inputs agree?"},
                                              {"noise", "What noise is assumed?"},
                                              {"validity", "Is the model valid?"},
                                              {"output", "Does the result hold up?"},
                                              {"roundoff", "Round-off"},
                                              {"approximation", "The engine's approximation"},
                                              {"fit", "The model's fit"},
                                              {"choice", "The choice of model"},
                                              {"parameters", "Parameters at a limit"},
                                              {"uncertainty", "The fit's uncertainty"},
                                              {"skill", "Skill"},
                                              {"outliers", "Wild readings"},
                                              {"skew", "The errors' skew"},
                                              {"spread", "The errors' spread"},
                                              {"sign", "Negative predictions"},
                                              {"tail", "Exploding means"},
                                              {"extrapolation", "Targets far from the readings"},
                                              {"limit", "Can the limit be detected?"},
                                              {"design", "How good is the design?"},
                                              {"contours", "The contours"},
                                              {"sensitivity", "Sensitivity to the input"},
                                              {"extension", "Beyond the pilot's sites"},
                                              {"claim", "The other program's answer"},
                                              {"jitter", "The effect of jitter"},
                                              {"groups", "Groups without a result"},
                                              {"faults", "Faulty readings"},
                                              {"input", "The input files"},
                                              {"calibration", "Do the intervals hold?"},
                                              {"distances", "Is the test as hard as the map?"},
                                              {"variogram", "Does the variogram agree?"}};
    for (size_t k = 0; k < sizeof headings / sizeof *headings; k++) {
        if (strcmp(finding, headings[k][0]) == 0) {
            return headings[k][1];
        }
    }
    return finding;
}

static void write_head(FILE *file, const char *command, const char *subject) {
    html(file,
         "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
         "<meta http-equiv=\"Content-Security-Policy\" "
         "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n"
         "<title>%s – krigo %s</title>\n<style>\n",
         subject, command);
    fputs(style, file);
    html(file, "</style>\n<header><p>krigo %s</p><h1>%s</h1></header>\n", command, subject);
}

static void write_refusal(FILE *file, const report_outcome *outcome) {
    static const char *const causes[] = {
        [KRIGO_FAILED] = "the system failed",
        [KRIGO_INVALID_INPUT] = "the input cannot be used as it is",
        [KRIGO_INVALID_MODEL] = "the model is not valid here",
        [KRIGO_UNRELIABLE] = "the answer could not be computed reliably",
        [KRIGO_CANCELLED] = "the run was interrupted"};
    html(file,
         "<div class=\"verdict fail\"><p><strong>Refused: %s.</strong></p>\n<p>%s</p></div>\n",
         causes[outcome->status],
         outcome->message ? outcome->message : krigo_message(outcome->context));
}

static void write_warning(FILE *file, krigo_finding finding, bool whole) {
    const char *heading = heading_of(finding.name);
    html(file, "<li><b>%s%s</b>", heading, strchr(heading, '?') ? "" : ".");
    for (size_t k = 0; k < finding.statement_count; k++) {
        if (whole || finding.statements[k].verdict >= KRIGO_WARN) {
            html(file, " %s", finding.statements[k].sentence);
        }
    }
    html(file, "</li>\n");
}

void page_warn_of(report_page *page, const char *name) {
    const krigo_finding finding = page_finding(page, name);
    if (finding.verdict == KRIGO_WARN) {
        write_warning(page_part(page, PART_WARNINGS), finding, true);
        page->warnings++;
    }
}

static void write_part(FILE *file, const report_page *page, page_place part) {
    fwrite(page->parts[part].text, 1, page->parts[part].length, file);
}

static void write_verdict(FILE *file, const report_page *page, const krigo_context *context) {
    size_t doubts = page->warnings;
    for (size_t k = 0; k < krigo_finding_count(context); k++) {
        doubts += krigo_finding_at(context, k).verdict >= KRIGO_WARN;
    }
    if (doubts == 0) {
        html(file, "<div class=\"verdict pass\"><p><strong>No warnings.</strong> The result passed "
                   "its audit; <a href=\"#evidence\">the evidence</a> is at the end.</p></div>\n");
        return;
    }
    html(file,
         "<div class=\"verdict warn\"><p><strong>%zu warning%s to read before you rely on this "
         "result.</strong></p>\n<ul>\n",
         doubts, doubts > 1 ? "s" : "");
    for (size_t k = 0; k < krigo_finding_count(context); k++) {
        const krigo_finding finding = krigo_finding_at(context, k);
        /* The five checks and the input gather unrelated remarks; in the rest they lead up to it.
         */
        if (finding.verdict >= KRIGO_WARN) {
            write_warning(file, finding, k >= CHECKS && strcmp(finding.name, "input") != 0);
        }
    }
    write_part(file, page, PART_WARNINGS);
    html(file, "</ul></div>\n");
}

static void write_sections(FILE *file, const report_page *page, const report_outcome *outcome) {
    html(file, "<section id=\"summary\">\n");
    if (page->parts[PART_HEADLINES].length > 0) {
        html(file, "<dl class=\"figures\">\n");
        write_part(file, page, PART_HEADLINES);
        html(file, "</dl>\n");
    }
    write_part(file, page, PART_SUMMARY);
    html(file, "</section>\n");
    write_verdict(file, page, outcome->context);
    write_part(file, page, PART_RESULT);
    write_part(file, page, PART_TABLES);
    if (page->parts[PART_DATA_FACTS].length > 0) {
        html(file, "<h2>The data</h2>\n<dl class=\"facts\">\n");
        write_part(file, page, PART_DATA_FACTS);
        html(file, "<dt>Reference system</dt><dd>%s.</dd>\n</dl>\n",
             outcome->system ? outcome->system : "None was named");
    }
    for (page_place part = PART_DATA; part < PART_COUNT; part++) {
        write_part(file, page, part);
    }
}

/* Of a refused job, what was never reached is left out. */
static void write_findings(FILE *file, const report_outcome *outcome, const char *heading,
                           size_t first, size_t end) {
    static const char *const words[] = {"skipped", "passed", "warning", "failed"};
    size_t listed = 0;
    for (size_t k = first; k < end; k++) {
        const krigo_finding finding = krigo_finding_at(outcome->context, k);
        if (finding.verdict == KRIGO_SKIPPED && outcome->status != KRIGO_OK) {
            continue;
        }
        const bool repeats = outcome->status != KRIGO_OK && outcome->message &&
                             strstr(outcome->message, finding.message);
        if (listed++ == 0) {
            html(file, "<h3>%s</h3>\n<ol class=\"checks\">\n", heading);
        }
        html(file, "<li class=\"%s\"><span>%s</span><b>%s</b><p>%s</p></li>\n",
             krigo_verdict_name(finding.verdict), words[finding.verdict], heading_of(finding.name),
             repeats ? "See above." : finding.message);
    }
    fputs(listed ? "</ol>\n" : "", file);
}

static void write_evidence(FILE *file, const report_outcome *outcome) {
    const size_t count = krigo_finding_count(outcome->context);
    bool any = false;
    for (size_t k = 0; k < count; k++) {
        any |= krigo_finding_at(outcome->context, k).verdict != KRIGO_SKIPPED;
    }
    if (!any) {
        return;
    }
    html(file, "<h2 id=\"evidence\">The evidence</h2>\n<p class=\"note\">A reading is the true "
               "quantity (the field) plus noise. "
               "K is the field's covariance matrix, R is the noise's, and sd is a standard "
               "deviation.</p>\n");
    write_findings(file, outcome, "The five checks", 0, CHECKS);
    write_findings(file, outcome, "Further findings", CHECKS, count);
}

/* One word for a POSIX shell: bare if it is harmless, otherwise within single quotes. */
static void write_word(FILE *file, const char *word) {
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    const char *quote = *word && word[strspn(word, harmless)] == '\0' ? "" : "'";
    html(file, " %s", quote);
    for (; *word; word++) {
        html(file, "%s", *word == '\'' ? "'\\''" : (const char[]){*word, '\0'});
    }
    html(file, "%s", quote);
}

static void write_command(FILE *file, const report_outcome *outcome) {
    html(file, "<h2>To reproduce this</h2>\n<pre id=\"command\">krigo");
    for (int k = 1; k < outcome->argc; k++) {
        write_word(file, outcome->argv[k]);
    }
    html(file,
         "</pre>\n<footer>Made by krigo %s. The same command on the same files gives the same "
         "result.</footer>\n</html>\n",
         krigo_version());
}

const char *report_write(report_page *report, const report_outcome *outcome, FILE *file) {
    if (!report) {
        return NULL;
    }
    const bool refused = outcome->status != KRIGO_OK;
    for (size_t k = 0; k < PART_COUNT; k++) {
        if (!refused && (report->failure || fflush(report->parts[k].stream) != 0 ||
                         ferror(report->parts[k].stream))) {
            return report->failure ? report->failure : OUT_OF_MEMORY;
        }
    }
    const char *subject = refused ? "No result" : report->subject ? report->subject : "Report";
    write_head(file, outcome->argc > 1 ? outcome->argv[1] : "",
               report->title ? report->title : subject);
    if (refused) {
        write_refusal(file, outcome);
    } else {
        write_sections(file, report, outcome);
    }
    write_evidence(file, outcome);
    write_command(file, outcome);
    return ferror(file) ? "the file could not be written" : NULL;
}
