"""What every check is made from: evidence, bars, findings and verdicts."""
