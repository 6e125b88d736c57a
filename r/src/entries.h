/* The entry points, as R_ENTRY(name, arguments). C calls each call_NAME, and R C_NAME. */

/* job.c */
R_ENTRY(close_job, 1)
R_ENTRY(open_job, 1)
R_ENTRY(audit, 1)
R_ENTRY(note, 3)

/* learn.c */
R_ENTRY(learn, 4)

/* model.c */
R_ENTRY(model_new, 2)
R_ENTRY(model_read, 2)
R_ENTRY(model_for_columns, 3)
R_ENTRY(plug_in, 2)
R_ENTRY(require_unit, 3)
R_ENTRY(read_family, 2)
R_ENTRY(are_flat, 3)
R_ENTRY(fit, 4)
R_ENTRY(counted, 3)

/* place.c */
R_ENTRY(screen_ids, 3)
R_ENTRY(match_sites, 5)
R_ENTRY(aim_at_offered, 2)
R_ENTRY(place, 4)

/* predict.c */
R_ENTRY(is_alive, 1)
R_ENTRY(condition, 5)
R_ENTRY(predict, 4)
R_ENTRY(finish, 2)
R_ENTRY(simulate, 5)
R_ENTRY(predict_terms, 4)
R_ENTRY(gradient, 4)

/* regions.c */
R_ENTRY(measure_zone, 4)

/* rules.c */
R_ENTRY(metres_a_degree, 0)
R_ENTRY(default_coordinates, 2)
R_ENTRY(find_respelt, 2)
R_ENTRY(arrange, 2)
R_ENTRY(may_restate, 3)
R_ENTRY(find_covariate, 3)
R_ENTRY(covariate_column, 1)
R_ENTRY(read_values, 6)
R_ENTRY(read_times, 4)
R_ENTRY(choose_probes, 2)

/* screen.c */
R_ENTRY(blank_codes, 2)
R_ENTRY(screen_codes, 3)
R_ENTRY(screen_strays, 3)
R_ENTRY(screen_times, 2)
R_ENTRY(names_flags, 2)
R_ENTRY(mark_limits, 1)
R_ENTRY(screen_levels, 4)
R_ENTRY(screen_targets, 4)
R_ENTRY(lie_far, 3)
R_ENTRY(screen_lengths, 3)
R_ENTRY(look_like_degrees, 1)
R_ENTRY(may_be_degrees, 1)

/* validate.c */
R_ENTRY(validate, 5)
R_ENTRY(score, 5)
R_ENTRY(variogram, 5)
