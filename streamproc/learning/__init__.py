"""What several models share: sparse rows, Tf-Idf, linear fits, calibration, thresholds and a stored form."""
