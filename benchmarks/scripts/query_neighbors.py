"""Find each parcel's 60 nearest sales. Usage: query_neighbors.py SALES PARCELS"""

import sys

import pandas as pd
from sklearn.neighbors import NearestNeighbors

NEIGHBOR_COUNT = 60
BATCH_ROW_COUNT = 50_000
COORDINATES = ["latitude", "longitude"]

sales_path, parcels_path = sys.argv[1:]
index = NearestNeighbors(n_neighbors=NEIGHBOR_COUNT, n_jobs=-1)
index.fit(pd.read_csv(sales_path, usecols=COORDINATES))
for parcels in pd.read_csv(parcels_path, usecols=COORDINATES, chunksize=BATCH_ROW_COUNT):
    index.kneighbors(parcels)
