# Time glmnet on a stored design, print its seconds, and save its coefficients.
# Usage: solve_path.R [sparse-]covariance|naive DESIGN_DIRECTORY COEFFICIENTS_FILE
suppressMessages(library(glmnet))
args <- commandArgs(trailingOnly = TRUE)
read_array <- function(name, type = "double", bytes = 8) {
  path <- file.path(args[2], name)
  readBin(path, type, file.size(path) / bytes)
}

y <- read_array("y")
lambdas <- read_array("lambdas")
is_sparse <- startsWith(args[1], "sparse-")
if (is_sparse) {
  starts <- read_array("starts", "integer", 4)
  x <- new("dgCMatrix", i = read_array("rows", "integer", 4), p = starts,
           x = read_array("values"), Dim = c(length(y), length(starts) - 1L))
} else {
  x <- read_array("x")
  dim(x) <- c(length(y), length(x) / length(y))
}

glmnet.control(fdev = 0, devmax = 1)
type <- sub("sparse-", "", args[1])
durations <- c()
while (sum(durations) < if (length(durations) < 2) 2 else 0.5) {  # as in solve_path.py
  start_time <- Sys.time()
  fit <- glmnet(x, y, lambda = lambdas, standardize = FALSE, intercept = is_sparse,
                type.gaussian = type)
  durations <- c(durations, as.numeric(Sys.time() - start_time, units = "secs"))
}
writeBin(as.vector(as.matrix(fit$beta)), args[3])
cat(median(if (length(durations) > 1) durations[-1] else durations), "\n")
