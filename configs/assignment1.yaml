# University of Washington, "Machine Learning: Regression", week 5, assignment 1.
# The course's alpha is our lambda. `make data` writes the wk3_ files.
defaults:
  data: ../data/wk3_kc_house_train_data.csv
  normalize: l2-centered
  features:
    - bedrooms
    - bedrooms_square = bedrooms^2
    - bathrooms
    - sqft_living
    - sqft_living_sqrt = sqrt(sqft_living)
    - sqft_lot
    - sqft_lot_sqrt = sqrt(sqft_lot)
    - floors
    - floors_square = floors^2
    - waterfront
    - view
    - condition
    - grade
    - sqft_above
    - sqft_basement
    - yr_built
    - yr_renovated

steps:
  - fit:
      title: Assignment 1. On all the sales, which features does the lasso keep at 500?
      data: ../data/kc_house_data.csv
      lambda: 500
      output: ../out/assignment1/alpha_500.json

  - fit:
      title: |
        Which penalty of logspace(1,7,13) is best on the validation set? What is its
        test RSS, and how many weights are not zero? (Add one for the intercept.)
      lambda: logspace(1,7,13)
      valid: ../data/wk3_kc_house_valid_data.csv
      test: ../data/wk3_kc_house_test_data.csv
      output: ../out/assignment1/validated.json

  - path:
      title: |
        Seven non-zeros are six terms and the intercept. Which is the largest penalty
        with more than six terms, and which is the smallest with fewer?
      lambda: logspace(1,4,20)
      output: ../out/assignment1/wide.csv

  - fit:
      title: Between those two, which model with seven non-zeros validates best?
      lambda: linspace(127.42749857031335, 263.6650898730358, 20)
      max_features: 6
      valid: ../data/wk3_kc_house_valid_data.csv
      test: ../data/wk3_kc_house_test_data.csv
      output: ../out/assignment1/seven.json
