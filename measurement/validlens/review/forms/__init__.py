"""The pages and spreadsheets on which people review a concept, rate items and sign a run."""
