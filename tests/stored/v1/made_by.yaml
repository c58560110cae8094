# lasso-cli 0.1.0. houses.csv is ten King County test sales, with a few cells changed.
# made_up.csv has what those lack: a unit, a year 0, a blank that means none and a flag for one year.
# mixed_sales.csv is made up too: flats with no lot, land with no area, towns in districts, shared blanks, ticks, days first.
defaults:
  data: ../../../data/kc_house_train_data.csv
  where: zipcode in (98004, 98005, 98039)
  features: [sqft_living, age = 2015 - yr_built, log(yr_renovated), zipcode, date]
  n_lambdas: 8
  quiet: true
steps:
  - fit: {output: model.json}
  - fit: {features: [sqft_living, sqft_above, waterfront, zipcode, lat, long, spline(grade)], expand: true, output: expanded.json}
  - path: {cv: 3, log_target: true, output: path.json}
  - fit: {data: made_up.csv, where: null, features: null, output: timed.json}
  - fit: {data: made_up.csv, where: null, features: null, holdout: 0.25, output: held.json}
  - fit: {data: mixed_sales.csv, where: null, features: null, add_features: tenure, expand: true, output: mixed.json}
  - normalize: {data: houses.csv, features: [bedrooms, root = sqrt(sqft_lot)], save_scales: scales.json, output: scales.csv}
  - predict: {model: model.json, data: houses.csv, interval: 0.9, explain: true, output: model.csv}
  - predict: {model: expanded.json, data: houses.csv, interval: 0.9, explain: true, output: expanded.csv}
  - predict: {model: path.json, data: houses.csv, mean: true, output: path.csv}
  - predict: {model: timed.json, data: made_up.csv, as_of: 2021-07-15, output: timed.csv}
  - predict: {model: held.json, data: made_up.csv, output: held.csv}
  - predict: {model: mixed.json, data: mixed_houses.csv, interval: 0.9, explain: true, output: mixed.csv}
  # The *_sales.csv and *_validation.csv files below are synthetic. In a *_queries.csv file, `id` names what the row tests.
  - fit: {where: null, n_lambdas: null, data: clock_sales.csv, valid: clock_validation.csv, features: 'sale_year, sale_month, living_area, basement_area, rooms, age, distance', expand: true, penalty_factor: pairs=0.05, lambda: 0.0005, output: year_month.json}
  - fit: {where: null, n_lambdas: null, data: clock_sales.csv, valid: clock_validation.csv, features: 'sale_year, month_sold, living_area', log_target: true, lambda: 0.0005, output: month_names.json}
  - fit: {where: null, n_lambdas: null, data: clock_sales.csv, valid: clock_validation.csv, features: 'date, elapsed, period, living_area', l1_ratio: 0.05, log_target: true, lambda: 0.0005, output: timetable.json}
  - fit: {where: null, n_lambdas: null, data: clock_sales.csv, valid: clock_validation.csv, features: 'deed_date, living_area', lambda: 100, output: quarterly.json}
  - fit: {where: null, n_lambdas: null, data: clock_sales.csv, valid: clock_validation.csv, features: 'sale_year, living_area', log_target: true, lambda: 0.0005, output: year_only.json}
  - fit: {where: null, n_lambdas: null, data: clock_sales.csv, valid: clock_validation.csv, features: 'transaction_date, living_area', log_target: true, lambda: 0.0005, output: decimal_year.json}
  - fit: {where: null, n_lambdas: null, data: clock_sales.csv, valid: clock_validation.csv, features: 'sold_date, living_area', log_target: true, lambda: 0.0005, output: running_count.json}
  - fit: {where: null, features: null, n_lambdas: null, data: map_sales.csv, valid: map_validation.csv, expand: true, lambda: 0.0005, output: districts.json}
  - fit: {where: null, n_lambdas: null, data: map_sales.csv, valid: map_validation.csv, features: 'location(lat, long), living_area', log_target: true, lambda: 0.0005, output: coordinates.json}
  - fit: {where: null, features: null, n_lambdas: null, data: cells_sales.csv, valid: cells_validation.csv, exclude: address, penalty_factor: noise=1000, log_target: true, lambda: 0.0005, output: inferred_terms.json}
  - fit: {n_lambdas: null, data: cells_sales.csv, valid: cells_validation.csv, features: 'order(condition, "poor", "fair", "good"), word(address, 3), part(address, -1), spline(blank_if(width, -9999)), pairs(days_on_market, or_zero(garage_area), type), month(date), quarter(date), cat(lift), figure(bedrooms, 1), missing(view), missing(hoa_fee), recent_house = date >= "2021-01-01" and type == "house"', where: sale_condition == "Normal", log_target: true, lambda: 0.0005, output: typed_terms.json}
  - fit: {where: null, features: null, n_lambdas: null, data: gaps_sales.csv, valid: gaps_validation.csv, add_features: tenure, log_target: true, lambda: 0.0005, output: gaps.json}
  - path: {where: null, data: clock_sales.csv, valid: clock_validation.csv, features: 'date, living_area, rooms', expand: true, n_lambdas: 4, lambda_ratio: 0.01, output: expanded_path.json}
  - predict: {model: year_month.json, data: clock_queries.csv, interval: 0.9, output: year_month.csv}
  - predict: {model: year_month.json, data: clock_queries.csv, interval: 0.9, as_of: '2019-12-15', output: year_month_as_of_2019-12-15.csv}
  - predict: {model: year_month.json, data: clock_queries.csv, interval: 0.9, as_of: '2021-02-10', output: year_month_as_of_2021-02-10.csv}
  - predict: {model: year_month.json, data: clock_queries.csv, interval: 0.9, as_of: '2022-01-15', output: year_month_as_of_2022-01-15.csv}
  - predict: {model: month_names.json, data: clock_queries.csv, interval: 0.9, output: month_names.csv}
  - predict: {model: month_names.json, data: clock_queries.csv, interval: 0.9, as_of: '2021-02-10', output: month_names_as_of_2021-02-10.csv}
  - predict: {model: timetable.json, data: clock_queries.csv, interval: 0.9, output: timetable.csv}
  - predict: {model: timetable.json, data: clock_queries.csv, interval: 0.9, as_of: '2019-06-01', output: timetable_as_of_2019-06-01.csv}
  - predict: {model: timetable.json, data: clock_queries.csv, interval: 0.9, as_of: '2021-02-10', output: timetable_as_of_2021-02-10.csv}
  - predict: {model: timetable.json, data: clock_queries.csv, interval: 0.9, as_of: '2023-01-15', output: timetable_as_of_2023-01-15.csv}
  - predict: {model: quarterly.json, data: clock_queries.csv, interval: 0.9, output: quarterly.csv}
  - predict: {model: quarterly.json, data: clock_queries.csv, interval: 0.9, as_of: '2021-02-10', output: quarterly_as_of_2021-02-10.csv}
  - predict: {model: decimal_year.json, data: clock_queries.csv, interval: 0.9, output: decimal_year.csv}
  - predict: {model: decimal_year.json, data: clock_queries.csv, interval: 0.9, as_of: '2021-02-10', output: decimal_year_as_of_2021-02-10.csv}
  - predict: {model: decimal_year.json, data: clock_queries.csv, interval: 0.9, as_of: 2020.75, output: decimal_year_as_of_2020.75.csv}
  - predict: {model: running_count.json, data: clock_queries.csv, interval: 0.9, output: running_count.csv}
  - predict: {model: running_count.json, data: clock_queries.csv, interval: 0.9, as_of: 14, output: running_count_as_of_14.csv}
  - predict: {model: year_only.json, data: clock_queries.csv, interval: 0.9, output: year_only.csv}
  - predict: {model: year_only.json, data: clock_queries.csv, interval: 0.9, as_of: 2021, output: year_only_as_of_2021.csv}
  - predict: {model: year_month.json, data: clock_square_feet_queries.csv, interval: 0.9, output: year_month_square_feet.csv}
  - predict: {model: districts.json, data: map_queries.csv, interval: 0.9, output: districts.csv}
  - predict: {model: districts.json, data: map_queries.csv, interval: 0.9, mean: true, output: districts_mean.csv}
  - predict: {model: coordinates.json, data: map_queries.csv, interval: 0.9, output: coordinates.csv}
  - predict: {model: inferred_terms.json, data: cells_queries.csv, interval: 0.9, output: inferred_terms.csv}
  - predict: {model: inferred_terms.json, data: cells_absent_columns_queries.csv, interval: 0.9, output: inferred_terms_absent_columns.csv}
  - predict: {model: inferred_terms.json, data: cells_blank_columns_queries.csv, interval: 0.9, output: inferred_terms_blank_columns.csv}
  - predict: {model: inferred_terms.json, data: cells_absent_columns_queries.csv, interval: 0.9, as_of: '2021-08-20', output: inferred_terms_as_of_2021-08-20.csv}
  - predict: {model: typed_terms.json, data: cells_queries.csv, interval: 0.9, output: typed_terms.csv}
  - predict: {model: typed_terms.json, data: cells_queries.csv, interval: 0.9, as_of: '2022-07-04', mean: true, output: typed_terms_as_of_2022-07-04.csv}
  - predict: {model: gaps.json, data: gaps_queries.csv, interval: 0.9, output: gaps.csv}
  - predict: {model: gaps.json, data: gaps_queries.csv, interval: 0.9, as_of: '2021-12-15', output: gaps_as_of_2021-12-15.csv}
  - predict: {model: expanded_path.json, data: clock_queries.csv, output: expanded_path.csv}
  - predict: {model: expanded_path.json, data: clock_queries.csv, interval: 0.9, lambda_index: 3, output: expanded_path_index_3.csv}
  - predict: {model: expanded_path.json, data: clock_queries.csv, lambda_index: 1, mean: true, output: expanded_path_index_1.csv}
