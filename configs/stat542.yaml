# The STAT542 coordinate-descent exercise, on the King County sales.
steps:
  - path:
      title: |
        STAT542. What is the path of 100 penalties on z-scored columns, by cyclic
        descent with the windowed stopping rule? Coefficients in raw units and the
        plot against the L1 norm go to out/stat542/.
      data: ../data/kc_house_train_data.csv
      features: [bedrooms, bathrooms, sqft_living, sqft_lot, floors, waterfront, view, condition,
                 grade, sqft_above, yr_built, yr_renovated, lat, long, sqft_living15, sqft_lot15]
      ddof: 1
      solver: cyclic
      patience: 10
      tolerance: 1e-10
      max_sweeps: 500
      output: ../out/stat542/path.json
      plot: ../out/stat542/path.png
      plot_x: l1-norm

  - show:
      model: ../out/stat542/path.json
      output: ../out/stat542/coefficients.csv
      quiet: true

  - predict:
      model: ../out/stat542/path.json
      data: ../data/kc_house_test_data.csv
      output: ../out/stat542/predictions.csv
      quiet: true

  - evaluate:
      title: |
        What is the test error at each penalty? All 100, and the predictions, are in
        out/stat542/.
      model: ../out/stat542/path.json
      data: ../data/kc_house_test_data.csv
      output: ../out/stat542/test_error.csv

  - step:
      title: |
        How does descent reach the optimum of two correlated features? The plot is
        out/stat542/descent.png.
      data: ../data/kc_house_train_data.csv
      features: [sqft_living, grade]
      ddof: 1
      lambda: 10000
      sweeps: 6
      plot: ../out/stat542/descent.png
