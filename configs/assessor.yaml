# A revaluation of King County at 1 May 2015, from screening to report. docs/assessors.md explains
# each step. The test file serves as both the ratio-study sales and the parcels of the roll.
steps:
  - fit:
      title: 1. Screen the sales
      data: ../data/kc_house_train_data.csv
      residuals: ../out/assessor/screening.csv
      output: ../out/assessor/simple.json
  - fit:
      title: 2. Fit the model
      data: ../data/kc_house_train_data.csv
      expand: true
      output: ../out/assessor/model.json
  - show:
      title: 3. Measure the market trend
      model: &model ../out/assessor/model.json
      index: true
      plot: ../out/assessor/index.png
  - evaluate:
      title: 4. Run the ratio study
      <<: &study
        model: *model
        data: &parcels ../data/kc_house_test_data.csv
        as_of: &valuation_date 2015-05-01
        time_adjust: true
        trim: true
      by: [view, "quantile(sqft_living, 4)"]
      output: ../out/assessor/ratios.xlsx
  - evaluate:
      title: 5. Compare the models
      <<: *study
      compare: ../out/assessor/simple.json
  - predict:
      title: 6. Value the roll
      model: *model
      data: *parcels
      as_of: *valuation_date
      round: 1000
      output: ../out/assessor/roll.xlsx
  - predict:
      title: 7. Answer an appeal
      model: *model
      data: *parcels
      as_of: *valuation_date
      only: id == 114101516
      comparables: ../data/kc_house_train_data.csv
      comparables_output: ../out/assessor/appeal.xlsx
  - export:
      title: 8. Export the model as SQL
      model: *model
      as_of: *valuation_date
      dialect: postgres
      table: parcels
      output: ../out/assessor/model.sql
  - report:
      title: 9. Write the report
      <<: *study
      by: zipcode
      output: ../out/assessor/report.html
