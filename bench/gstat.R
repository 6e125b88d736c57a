# gstat's side of a job: gstat.R JOB LENGTH NOISE_VARIANCE
# Prints the seconds for the fewest targets, and the further seconds for all of them. gstat has no
# threads, so each core gets a process and a share of the places.
suppressMessages({
  library(gstat)
  library(sp)
  library(spacetime)
})
given <- commandArgs(trailingOnly = TRUE)
range <- as.numeric(given[2])
noise <- vgm(as.numeric(given[3]), "Err", 0)
readings <- read.table("gstat_readings.txt")
targets <- read.table("gstat_targets.txt")
names(readings)[1:2] <- names(targets)[1:2] <- c("x", "y")

# Each gives the means and then the variances at some rows of the targets.
simple <- function(at) {
  model <- vgm(1, "Mat", range / sqrt(3), kappa = 1.5, add.to = noise)
  krige(V3 ~ 1, ~ x + y, readings, at, model, beta = 0, debug.level = 0)[c("var1.pred", "var1.var")]
}

cokriging <- function(at) {
  direct <- vgm(1, "Exp", range, add.to = noise)
  located <- function(table) SpatialPointsDataFrame(table[1:2], table)
  both <- gstat(NULL, "a", V3 ~ 1, data = located(na.omit(readings)), model = direct)
  both <- gstat(both, "b", V4 ~ 1, data = located(readings[-3]), model = direct)
  both <- gstat(both, c("a", "b"), model = vgm(0.8, "Exp", range, add.to = vgm(0, "Err", 0)))
  predict(both, located(at), debug.level = 0)@data[c("a.pred", "b.pred", "a.var", "b.var")]
}

# The third column is the day, and the place runs fastest.
space_time <- function(at) {
  full <- function(table) {
    STF(SpatialPoints(table[table$V3 == 0, 1:2]), as.Date("2005-01-01") + unique(table$V3))
  }
  model <- vgmST("separable", space = vgm(0.9, "Exp", 300, 0.1), time = vgm(1, "Exp", 2),
                 sill = 180, temporalUnit = "days")
  record <- addAttrToGeom(full(readings), data.frame(v = readings$V4))
  krigeST(v ~ 1, record, full(at), model, computeVar = TRUE)@data
}

answer_at <- get(given[1])
cores <- parallel::detectCores()
place <- match(paste(targets$x, targets$y), unique(paste(targets$x, targets$y)))
on_all_cores <- function(rows) {
  core <- place[rows] %% cores
  parts <- split(targets[rows, ], core)
  seconds <- system.time(answers <- parallel::mclapply(parts, answer_at, mc.cores = cores))
  list(seconds = seconds[["elapsed"]],
       answer = do.call(rbind, answers)[order(order(core)), ])
}

invisible(answer_at(targets[place <= 2, ]))  # loads the code, which is not timed
setup <- on_all_cores(which(place <= 2 * cores))$seconds
all <- on_all_cores(seq_along(place))
write.table(format(all$answer, digits = 17), "gstat_answer.txt",
            row.names = FALSE, col.names = FALSE, quote = FALSE)
cat(setup, all$seconds - setup, "\n")
