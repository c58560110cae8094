# What `make demo` runs: three models of the King County sales, scored on the test file.
steps:
  - fit:
      title: "The plain model, by least squares: lasso fit TRAIN --no-robust"
      data: ../data/kc_house_train_data.csv
      robust: false
      output: ../out/plain.json
  - fit:
      title: "The default model, robust and of the log price: lasso fit TRAIN"
      data: ../data/kc_house_train_data.csv
      output: ../out/default.json
  - fit:
      title: "The expanded model, with curves and a map: lasso fit TRAIN --expand"
      data: ../data/kc_house_train_data.csv
      expand: true
      output: ../out/expanded.json
      plot: ../out/expanded.png
  - predict:
      title: |
        The models on the test file. The expanded model's prices go to
        out/expanded_prices.csv, and its map to out/expanded.png.
      model: ../out/expanded.json
      data: ../data/kc_house_test_data.csv
      interval: 0.9
      output: ../out/expanded_prices.csv
      quiet: true
  # demo_table.py prints these scores, and relies on the order of the models.
  - evaluate:
      model: ../out/expanded.json
      data: ../data/kc_house_test_data.csv
      comparables: ../data/kc_house_train_data.csv
      compare: [../out/expanded.json, ../out/default.json, ../out/plain.json]
      output: ../out/scores.json
      quiet: true
