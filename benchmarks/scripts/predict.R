# Predict with a model saved by fit.R. Usage: predict.R MODEL DATA OUTPUT
suppressMessages({library(data.table); library(glmnet)})
args <- commandArgs(trailingOnly = TRUE)
setDTthreads(0)  # every core; the default is half
model <- readRDS(args[1])
columns <- rownames(model$glmnet.fit$beta)
houses <- fread(args[2], select = c("id", columns), integer64 = "double")
prices <- predict(model, as.matrix(houses[, ..columns]), s = "lambda.min")
fwrite(list(id = houses$id, prediction = as.vector(prices)), args[3], scipen = 100)
