# Cross-validate a lasso with data.table and glmnet. Usage: fit.R DATA COLUMNS MODEL
suppressMessages({library(data.table); library(glmnet)})
args <- commandArgs(trailingOnly = TRUE)
setDTthreads(0)  # every core; the default is half
columns <- strsplit(args[2], ",")[[1]]
sales <- fread(args[1], select = c(columns, "price"))
x <- as.matrix(sales[, ..columns])
y <- as.double(sales$price)

lambda_max <- max(abs(cor(x, y))) * sqrt(mean((y - mean(y))^2))
glmnet.control(fdev = 0, devmax = 1)
set.seed(0)
model <- cv.glmnet(x, y, lambda = lambda_max * 10^seq(0, -4, length.out = 100), nfolds = 10,
                   type.gaussian = "covariance")
saveRDS(model, args[3], compress = FALSE)
