library(testthat)
library(krigo)

test_check("krigo", stop_on_warning = TRUE)
