/* The rules by which what a user asks of a network becomes a job for krigo_place(). */
#ifndef KRIGO_NETWORK_H
#define KRIGO_NETWORK_H

#include "krigo/place.h"

/* The criterion where the user names none: doubt if there is a `limit` to settle, else the mean
 * variance under `target_sd` or `drop`, and else mutual information. */
KRIGO_API krigo_criterion krigo_default_criterion(const krigo_place_options *options, bool limit);

/* Under `drop` or KRIGO_DOUBT with no targets, the `offered` sites are the map. This makes targets
 * of those that cannot take a sensor. It writes to `twins` the indices of the others, up to
 * `offered`, and returns how many: the caller appends a copy of each as a target. Under other
 * options it changes nothing, and returns 0. */
KRIGO_API size_t krigo_aim_at_offered(const krigo_place_options *options, size_t offered,
                                      krigo_role *roles, size_t *twins);

#endif
