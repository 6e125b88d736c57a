/* The network of `krigo place`: its sites, from several files, and its models. */
#ifndef CLI_COMMANDS_PLACE_NETWORK_H
#define CLI_COMMANDS_PLACE_NETWORK_H

#include "input/sites.h"
#include "krigo/network.h"

/* Sites, with one entry in each array for each. */
typedef struct {
    size_t count;
    size_t dimensions; /* 0 for the rows of a matrix */
    krigo_geometry geometry;
    double *coordinates;
    size_t covariate_count;
    krigo_covariate *covariates;
    double *noise_sd; /* NaN where the model's applies */
    double *costs;
    size_t *lines;
    const char **ids;
    const char **names; /* the same where a file gave it, and else NULL */
    krigo_role *roles;
    size_t *rows; /* in their table; SIZE_MAX for a site that joined them from another */
} cli_site_list;

/* The file of --existing. */
typedef struct {
    cli_table *table;
    bool located; /* it has coordinates of its own */
    size_t count;
    size_t *sites; /* of the network, for each of its rows that gave one */
    size_t *rows;
} cli_existing;

typedef struct {
    krigo_network network; /* a view of `sites` and the models */
    cli_site_list sites;   /* the candidates as they were given, then the others */
    size_t offered;        /* how many were given */
    cli_model model;       /* the first, with the covariates of all; unused with --covariance */
    cli_model *models;     /* each of them; NULL with --covariance */
    cli_table *table;      /* of the candidates, or NULL */
    cli_existing existing;
    cli_readings readings; /* those that a model is fitted to, or that --above rests on */
    size_t *evaluate;      /* the sites of --evaluate */
    size_t evaluate_count;
} cli_network;

/* The column of --id, or else `id`, or else CLI_NO_COLUMN. */
size_t cli_id_column(const cli_job *job, const cli_table *table);

/* With --known-mean, or with a kernel and nothing that speaks of a trend. */
bool cli_place_knows_mean(const cli_job *job);

/* Whether a fit chooses the transform and the family, as in `predict`. */
bool cli_place_may_transform(const cli_job *job);

/* Reads --covariance, --candidates or --region, the models, and the sites that go with them. */
krigo_status cli_network_read(cli_job *job, const krigo_place_options *options,
                              cli_network *network);

/* Its part for the models, and the readings that they need. `table` is the candidates', or NULL. */
krigo_status cli_network_read_models(cli_job *job, const cli_table *table, cli_network *network);

/* Fits what the models leave open to the sensors' readings, and gives them to `network`. That can
 * take long, so it comes after all files are read. */
krigo_status cli_network_complete(cli_job *job, cli_network *network);

/* Adds the sites of --existing, --targets and --evaluate to the candidates, and applies --keep. */
krigo_status cli_network_add_others(cli_job *job, const krigo_place_options *options,
                                    cli_network *network);

/* The rows of a table as candidates. They have coordinates and covariates if `model` is not NULL,
 * and a row that lacks a covariate is left out with a warning. --cost is read if `priced`. */
krigo_status cli_site_list_read(cli_job *job, cli_model *model, const cli_table *table, bool priced,
                                cli_site_list *list);

/* krigo_match_sites() for the `list` read from `table`, among the first `offered` sites. */
krigo_status cli_match_sites(cli_job *job, const cli_site_list *among, size_t offered,
                             const cli_table *table, const cli_site_list *list, krigo_role role,
                             size_t *found);

#endif
