# libkrigo goes under the name that the loader asks for, which is where its first link points.
files <- c(paste0("krigo", SHLIB_EXT), Sys.readlink("libkrigo.so"), Sys.glob("symbols.rds"))
folder <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH))
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
stopifnot(file.copy(files, folder, overwrite = TRUE))
