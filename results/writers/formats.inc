// The data files that --write chooses among. Journals list them in this order.
SLIDEMILL_FORMAT(kTableFormat)
SLIDEMILL_FORMAT(kGeoJsonFormat)
SLIDEMILL_FORMAT(kLabelsFormat)
SLIDEMILL_FORMAT(kImageFormat)
SLIDEMILL_FORMAT(kParquetFormat)
SLIDEMILL_FORMAT(kLabelsZarrFormat)
SLIDEMILL_FORMAT(kImageZarrFormat)
