# University of Washington, "Machine Learning: Regression", week 5, assignment 2.
# Columns are divided by their 2-norm, and the objective is RSS + l1_penalty * sum|w|.
defaults:
  data: ../data/kc_house_train_data.csv
  normalize: l2
  features: [bedrooms, bathrooms, sqft_living, sqft_lot, floors, waterfront, view, condition,
             grade, sqft_above, sqft_basement, yr_built, yr_renovated]

steps:
  - normalize:
      title: "Assignment 2. Normalize the matrix [[3, 6, 9], [4, 8, 12]]: what are the norms?"
      data: checks/normalize.csv
      features: [a, b, c]

  - step:
      title: |
        What is rho at the weights (1, 4, 1)? Which penalties zero bedrooms but not
        sqft_living, and which zero both? The first range lies between the two
        "zero from" values, and the second starts at the larger one.
      data: ../data/kc_house_data.csv
      features: [sqft_living, bedrooms]
      start: [1, 4, 1]

  - step:
      title: Does one update of the second weight, at penalty 0.1, give 0.425558846691?
      data: checks/step.csv
      target: y
      features: [x0, x1]
      no_intercept: true
      start: [1, 4]
      coordinate: x1
      l1_penalty: 0.1

  - fit:
      title: With two features at penalty 1e7, what is the RSS, and which weight is zero?
      data: ../data/kc_house_data.csv
      features: [sqft_living, bedrooms]
      l1_penalty: 1e7
      solver: cyclic
      tolerance: 1
      output: ../out/assignment2/simple_1e7.json

  - fit:
      title: With 13 features at penalty 1e7, which weights are not zero?
      l1_penalty: 1e7
      solver: cyclic
      tolerance: 1
      test: ../data/kc_house_test_data.csv
      output: ../out/assignment2/multi_1e7.json

  - fit:
      title: And at 1e8?
      l1_penalty: 1e8
      solver: cyclic
      tolerance: 1
      test: ../data/kc_house_test_data.csv
      output: ../out/assignment2/multi_1e8.json

  - fit:
      title: And at 1e4, with tolerance 5e5? Which of the three has the least test RSS?
      l1_penalty: 1e4
      solver: cyclic
      tolerance: 5e5
      test: ../data/kc_house_test_data.csv
      output: ../out/assignment2/multi_1e4.json

  - fit:
      title: "Beyond the course: that fit stopped early. What is the true optimum at 1e4?"
      l1_penalty: 1e4
      test: ../data/kc_house_test_data.csv
      output: ../out/assignment2/multi_1e4_exact.json
