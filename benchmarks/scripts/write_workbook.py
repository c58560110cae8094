"""Copy a CSV file into a workbook. Usage: write_workbook.py CSV XLSX"""

import sys

import pandas as pd

pd.read_csv(sys.argv[1]).to_excel(sys.argv[2], index=False, engine="openpyxl")
