"""Running a trained pipeline over many notes, on one machine or on Spark."""
